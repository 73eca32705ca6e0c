#pragma once

#include <span>
#include <string_view>

#include "encoding/encoding.h"

namespace columnar {

// Bytes under zstd or lz4, or as they are where that saves too little. The reader knows their size.
void WriteFrame(std::string_view bytes, Encoder& out);

class CompressedFrame {
 public:
  // Steps over the frame, which is cheap.
  explicit CompressedFrame(ByteReader& in);

  // `out` must have the size that was written.
  void Decompress(std::span<char> out) const;
  // The same without a copy where the bytes are stored as they are; `scratch` holds them otherwise.
  std::string_view View(size_t size, Buffer<char>& scratch) const;

 private:
  Codec codec_;
  std::string_view stored_;
};

}  // namespace columnar
