#pragma once

// A byte string stored as chunks that each end in a checksum, so that any range can be read and
// checked by itself. The seed and the chunk's number go into the checksum, so a chunk in the wrong
// place is caught too.

#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "base/byte_stream.h"

namespace columnar::part {

inline constexpr size_t kChunkBytes = 4096;
inline constexpr size_t kChunkPayloadBytes = kChunkBytes - sizeof(uint32_t);

class CheckedWriter {
 public:
  CheckedWriter(ByteSink& sink, uint64_t seed) : sink_(sink), seed_(seed) {}

  // Offsets leave the checksums out.
  uint64_t size() const { return size_; }
  void Append(std::string_view bytes);
  void Finish();

 private:
  void SealChunk(size_t payload_bytes);

  ByteSink& sink_;
  uint64_t seed_;
  uint64_t size_ = 0;
  Buffer<char> pending_;
};

class CheckedSource {
 public:
  CheckedSource(ByteSource& source, uint64_t seed);

  uint64_t size() const { return size_; }
  uint64_t bytes_read() const { return bytes_read_; }
  // Replaces `out` with the payload of chunks [first, end).
  void ReadChunks(uint64_t first, uint64_t end, Buffer<char>& out);

 private:
  ByteSource& source_;
  uint64_t seed_;
  uint64_t size_;
  uint64_t bytes_read_ = 0;
};

// Holds the chunks last read, so that neighbouring small reads cost nothing.
class Window {
 public:
  explicit Window(CheckedSource& source) : source_(&source) {}

  // The result is valid until the next call, and is followed by a Buffer's slack.
  std::string_view Read(uint64_t offset, uint64_t size);

 private:
  CheckedSource* source_;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
  Buffer<char> bytes_;
};

}  // namespace columnar::part
