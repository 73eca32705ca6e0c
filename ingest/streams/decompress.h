#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "ingest/streams/byte_source.h"

namespace columnar::ingest {

enum class Compression : uint8_t { kGzip, kZstd, kXz };

inline constexpr size_t kLongestSignature = 6;
std::optional<Compression> CompressionOf(std::string_view first_bytes);

// Reads one archive, or several in a row. Throws a Refusal if one is damaged or cut short.
std::unique_ptr<ByteSource> Decompressing(Compression compression,
                                          std::unique_ptr<ByteSource> packed);

// These throw a Refusal also when the result would pass kMostInputBytes.
std::string Decompressed(Compression compression, std::string_view packed);
std::string SnappyDecompressed(std::string_view packed);

[[noreturn]] void RefuseLargeBody();

}  // namespace columnar::ingest
