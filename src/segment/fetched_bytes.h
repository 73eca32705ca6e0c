#pragma once

#include <memory>
#include <vector>

#include "base/buffer.h"
#include "base/byte_stream.h"

namespace columnar {

// Stretches of a source that the host has read for another thread.
class FetchedBytes {
 public:
  void Clear() {
    stretches_.clear();
    bytes_.clear();
  }
  // What is out of bounds or very long is left to whoever comes to read it.
  void Fetch(ByteSource& source, uint64_t offset, uint64_t size);
  // Null unless one stretch has all of it.
  const char* Find(uint64_t offset, uint64_t size) const;

 private:
  struct Stretch {
    uint64_t offset;
    uint64_t size;
    size_t place;
  };

  std::vector<Stretch> stretches_;
  Buffer<char> bytes_;
};

// Reads from `fetched` where it can, and has the host read the rest from `original`.
std::shared_ptr<ByteSource> MakeFetchedSource(const FetchedBytes& fetched,
                                              std::shared_ptr<ByteSource> original);

}  // namespace columnar
