#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace columnar {

// The jsonb of short inputs that repeat, as the attributes of a host or a pod do.
class DocumentCache {
 public:
  // Null if it is not known.
  const std::string* Find(std::string_view input);
  // For the input that Find has just missed.
  void Offer(std::string_view input, std::string_view document);

 private:
  struct Entry {
    uint64_t hash = 0;
    uint64_t missed_hash = 0;
    std::string input;
    std::string document;
  };

  std::vector<Entry> entries_;
  size_t lookups_ = 0;
  Entry* vacancy_ = nullptr;
};

}  // namespace columnar
