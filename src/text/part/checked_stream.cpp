#include "text/part/checked_stream.h"

#include "base/cancel.h"
#include "base/checksum.h"
#include "text/part/part_bytes.h"

namespace columnar::part {
namespace {

constexpr size_t kChunksPerWrite = 64;

uint32_t ChunkChecksum(std::string_view payload, uint64_t seed, uint64_t chunk) {
  // Mixed in afterwards, because XXH3 is slower with a seed of its own.
  return Checksum(payload) ^ static_cast<uint32_t>(seed * 0x9E3779B1 + chunk);
}

}  // namespace

void CheckedWriter::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t step = std::min(bytes.size(), kChunkPayloadBytes - size_ % kChunkPayloadBytes);
    pending_.append(bytes.data(), step);
    bytes.remove_prefix(step);
    size_ += step;
    if (size_ % kChunkPayloadBytes == 0) SealChunk(kChunkPayloadBytes);
    if (pending_.size() == kChunksPerWrite * kChunkBytes) {
      sink_.Append(ViewOf(pending_));
      pending_.clear();
    }
  }
}

void CheckedWriter::Finish() {
  if (size_ % kChunkPayloadBytes != 0) SealChunk(size_ % kChunkPayloadBytes);
  if (!pending_.empty()) sink_.Append(ViewOf(pending_));
  pending_.clear();
}

void CheckedWriter::SealChunk(size_t payload_bytes) {
  const std::string_view payload(pending_.end() - payload_bytes, payload_bytes);
  ByteWriter(pending_).Fixed(ChunkChecksum(payload, seed_, (size_ - 1) / kChunkPayloadBytes));
}

CheckedSource::CheckedSource(ByteSource& source, uint64_t seed) : source_(source), seed_(seed) {
  const uint64_t last_chunk_bytes = source.size() % kChunkBytes;
  size_ = source.size() / kChunkBytes * kChunkPayloadBytes;
  if (last_chunk_bytes == 0) return;
  if (last_chunk_bytes <= sizeof(uint32_t)) ThrowDamaged("a part is cut short");
  size_ += last_chunk_bytes - sizeof(uint32_t);
}

void CheckedSource::ReadChunks(uint64_t first, uint64_t end, Buffer<char>& out) {
  CheckForCancel();
  out.resize(std::min(end * kChunkBytes, source_.size()) - first * kChunkBytes);
  source_.Read(first * kChunkBytes, {out.data(), out.size()});
  bytes_read_ += out.size();
  size_t kept = 0;
  for (size_t at = 0; at < out.size(); at += kChunkBytes) {
    const size_t size = std::min(kChunkBytes, out.size() - at) - sizeof(uint32_t);
    const char* payload = out.data() + at;
    if (LoadUnaligned<uint32_t>(payload + size) !=
        ChunkChecksum({payload, size}, seed_, first + at / kChunkBytes)) {
      ThrowDamaged("a checksum does not match");
    }
    if (kept != at) std::memmove(out.data() + kept, payload, size);
    kept += size;
  }
  out.resize(kept);
}

std::string_view Window::Read(uint64_t offset, uint64_t size) {
  if (offset > source_->size() || size > source_->size() - offset) {
    ThrowDamaged("an offset is out of range");
  }
  if (size == 0) return {};
  if (offset < begin_ || offset + size > end_) {
    const uint64_t first = offset / kChunkPayloadBytes;
    end_ = 0;
    source_->ReadChunks(first, (offset + size - 1) / kChunkPayloadBytes + 1, bytes_);
    begin_ = first * kChunkPayloadBytes;
    end_ = begin_ + bytes_.size();
  }
  return {bytes_.data() + (offset - begin_), size};
}

}  // namespace columnar::part
