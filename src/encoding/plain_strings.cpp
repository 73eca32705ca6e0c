#include "encoding/plain_strings.h"

#include <algorithm>
#include <vector>

#include "base/cancel.h"
#include "encoding/compressed_frame.h"
#include "encoding/integers.h"

namespace columnar {
namespace {

// Fast levels look no further back than this. Whoever asks for more wants size before fetch time.
constexpr int kFastFrameBits = 17;
constexpr int kThoroughFrameBits = 20;
constexpr int kLastFastLevel = 3;
constexpr int kMaxFrameBits = 24;

void ReadOffsets(ByteReader& in, uint32_t count, Buffer<uint32_t>& offsets) {
  Buffer<int64_t> lengths;
  DecodeIntegers(in, count, lengths);
  offsets.resize(count + 1);
  uint32_t* offset = offsets.data();
  *offset++ = 0;
  uint64_t total = 0;
  uint64_t all_bits = 0;
  for (const int64_t length : lengths) {
    total += length;
    all_bits |= length;
    *offset++ = static_cast<uint32_t>(total);
  }
  CheckIntact(all_bits <= UINT32_MAX, "A string is too long.");
  in.CheckDecodedSize(total);
}

// The joined strings, decompressed a frame at a time.
class FramedBytes {
 public:
  FramedBytes(ByteReader& in, size_t size)
      : size_(size), frame_bytes_(size_t{1} << in.VarintUpTo(kMaxFrameBits)) {
    for (size_t begin = 0; begin < size; begin += frame_bytes_) frames_.emplace_back(in);
  }

  void Read(size_t begin, std::span<char> out) {
    while (!out.empty()) {
      const size_t frame = begin / frame_bytes_;
      const size_t skipped = begin - frame * frame_bytes_;
      const size_t frame_size = std::min(frame_bytes_, size_ - frame * frame_bytes_);
      const size_t taken = std::min(out.size(), frame_size - skipped);
      if (taken == frame_size) {
        CheckForCancel();
        frames_[frame].Decompress(out.first(taken));
      } else {
        if (frame != cached_frame_) {
          cached_ = frames_[frame].View(frame_size, scratch_);
          cached_frame_ = frame;
        }
        std::memcpy(out.data(), cached_.data() + skipped, taken);
      }
      begin += taken;
      out = out.subspan(taken);
    }
  }

 private:
  size_t size_;
  size_t frame_bytes_;
  std::vector<CompressedFrame> frames_;
  Buffer<char> scratch_;
  std::string_view cached_;
  size_t cached_frame_ = SIZE_MAX;
};

}  // namespace

void EncodePlainStrings(StringList values, Encoder& out) {
  Buffer<int64_t> lengths(values.size());
  for (uint32_t i = 0; i < values.size(); ++i) lengths[i] = static_cast<int64_t>(values[i].size());
  out.Begin(Encoding::kPlain);
  EncodeIntegers(lengths, out);

  const int frame_bits =
      out.compression().level > kLastFastLevel ? kThoroughFrameBits : kFastFrameBits;
  const size_t frame_bytes = size_t{1} << frame_bits;
  out.Byte(frame_bits);
  const std::string_view joined = values.Joined();
  for (size_t begin = 0; begin < joined.size(); begin += frame_bytes) {
    CheckForCancel();
    WriteFrame(joined.substr(begin, frame_bytes), out);
  }
}

void DecodePlainStrings(ByteReader& in, uint32_t count, Wanted wanted, Column& out) {
  ReadOffsets(in, count, out.offsets);
  FramedBytes joined(in, out.offsets.back());
  if (wanted.all()) {
    out.bytes.resize(out.offsets.back());
    joined.Read(0, out.bytes);
    return;
  }
  Buffer<uint32_t> offsets(1, 0);
  offsets.swap(out.offsets);
  out.bytes.clear();
  for (const uint16_t position : wanted.positions()) {
    const size_t length = offsets[position + 1] - offsets[position];
    joined.Read(offsets[position], {ByteWriter(out.bytes).Extend(length), length});
    out.offsets.push_back(out.bytes.size());
  }
}

}  // namespace columnar
