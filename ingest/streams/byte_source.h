#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

namespace columnar::ingest {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Returns as soon as it has any bytes, and 0 only at the end. The buffer must not be empty.
  virtual size_t Read(std::span<char> buffer) = 0;

  // Appends at most `most` bytes. Returns how many.
  size_t ReadOnto(std::string& out, size_t most) {
    const size_t before = out.size();
    out.resize(before + most);
    const size_t count = Read({out.data() + before, most});
    out.resize(before + count);
    return count;
  }
};

class MemorySource : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}

  size_t Read(std::span<char> buffer) override {
    const size_t count = bytes_.copy(buffer.data(), buffer.size());
    bytes_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view bytes_;
};

}  // namespace columnar::ingest
