#pragma once

#include <cstdint>

namespace columnar {

// The general-purpose compressor that is applied after the encodings. The numbers are stored.
enum class Codec : uint8_t { kNone = 0, kLz4 = 1, kZstd = 2 };

struct Compression {
  Codec codec = Codec::kZstd;
  int level = 0;  // 0 is the codec's default here, which favours speed
};

}  // namespace columnar
