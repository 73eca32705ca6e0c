#pragma once

#include <algorithm>

#include "base/buffer.h"
#include "base/byte_reader.h"
#include "base/byte_stream.h"

namespace columnar {

// A byte string in memory, which is first written and then read.
class MemoryStream final : public ByteSink, public ByteSource {
 public:
  void Append(std::string_view bytes) override { bytes_.append(bytes.data(), bytes.size()); }

  void Read(uint64_t offset, std::span<char> out) override {
    CheckIntact(offset <= size() && out.size() <= size() - offset, "A read is out of bounds.");
    std::copy_n(bytes_.data() + offset, out.size(), out.data());
  }

  uint64_t size() const override { return bytes_.size(); }
  Buffer<char>& bytes() { return bytes_; }

 private:
  Buffer<char> bytes_;
};

}  // namespace columnar
