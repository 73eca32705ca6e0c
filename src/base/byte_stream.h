#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace columnar {

// Where an immutable byte string is written, front to back.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual void Append(std::string_view bytes) = 0;
  // Bytes appended so far.
  virtual uint64_t size() const = 0;
};

// An immutable byte string. Its bytes may be damaged: readers check their own checksums.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  // Fills `out`, or throws if the range is out of bounds or unreadable.
  virtual void Read(uint64_t offset, std::span<char> out) = 0;
  virtual uint64_t size() const = 0;
};

}  // namespace columnar
