#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

struct XXH3_state_s;

namespace columnar::ingest {

// XXH3 of a file's first bytes. Its values are stored, so it must never change.
class ContentHash {
 public:
  ContentHash();
  ContentHash(const ContentHash& other);
  ContentHash& operator=(const ContentHash& other);
  ~ContentHash();

  static int64_t Of(std::string_view bytes);

  void Add(std::string_view bytes);
  uint64_t bytes() const { return bytes_; }
  int64_t value() const;

 private:
  XXH3_state_s* state_;
  uint64_t bytes_ = 0;
};

}  // namespace columnar::ingest
