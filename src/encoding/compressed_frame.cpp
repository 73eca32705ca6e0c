#include "encoding/compressed_frame.h"

#include <lz4.h>
#include <lz4hc.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>
#include <new>

#include "base/error.h"

namespace columnar {
namespace {

// Below this, a codec's own header eats what it could save.
constexpr size_t kMinCompressedBytes = 48;

// The encodings have taken most of the redundancy, so higher levels gain little for their time.
constexpr int kDefaultZstdLevel = 1;

// The contexts are costly to make, so each thread keeps one of each.
template <typename Context, Context* (*kCreate)(), size_t (*kFree)(Context*)>
Context* ContextOfThread() {
  thread_local std::unique_ptr<Context, size_t (*)(Context*)> context(nullptr, kFree);
  if (!context) context.reset(kCreate());
  if (!context) throw std::bad_alloc();
  return context.get();
}

// These return 0 if the result does not fit in `out`.
size_t CompressWithZstd(std::string_view bytes, int level, std::span<char> out) {
  const size_t size = ZSTD_compressCCtx(
      ContextOfThread<ZSTD_CCtx, ZSTD_createCCtx, ZSTD_freeCCtx>(), out.data(), out.size(),
      bytes.data(), bytes.size(), level == 0 ? kDefaultZstdLevel : level);
  switch (ZSTD_getErrorCode(size)) {
    case ZSTD_error_no_error:
      return size;
    case ZSTD_error_dstSize_tooSmall:
      return 0;
    case ZSTD_error_memory_allocation:
      throw std::bad_alloc();
    default:
      throw Error(sqlstate::kInternalError, "zstd compression failed")
          .Detail(ZSTD_getErrorName(size));
  }
}

size_t CompressWithLz4(std::string_view bytes, int level, std::span<char> out) {
  const int size = static_cast<int>(bytes.size());
  const int capacity = static_cast<int>(out.size());
  return level >= LZ4HC_CLEVEL_MIN
             ? LZ4_compress_HC(bytes.data(), out.data(), size, capacity, level)
             : LZ4_compress_default(bytes.data(), out.data(), size, capacity);
}

}  // namespace

void WriteFrame(std::string_view bytes, Encoder& out) {
  const auto [codec, level] = out.compression();
  if (codec != Codec::kNone && bytes.size() >= kMinCompressedBytes + out.min_saving()) {
    // Saving less than a sixteenth is not worth the time that reading would take.
    Buffer<char> compressed(bytes.size() - std::max(bytes.size() / 16, out.min_saving()));
    compressed.resize(codec == Codec::kZstd ? CompressWithZstd(bytes, level, compressed)
                                            : CompressWithLz4(bytes, level, compressed));
    if (!compressed.empty()) {
      out.Note(codec == Codec::kZstd ? Encoding::kZstd : Encoding::kLz4);
      out.Byte(static_cast<uint8_t>(codec));
      out.Sized(ViewOf(compressed));
      return;
    }
  }
  out.Byte(static_cast<uint8_t>(Codec::kNone));
  out.Sized(bytes);
}

CompressedFrame::CompressedFrame(ByteReader& in)
    : codec_(static_cast<Codec>(in.Byte())), stored_(in.Bytes(in.VarintUpTo(LZ4_MAX_INPUT_SIZE))) {}

std::string_view CompressedFrame::View(size_t size, Buffer<char>& scratch) const {
  if (codec_ == Codec::kNone && stored_.size() == size) return stored_;
  scratch.resize(size);
  Decompress(scratch);
  return ViewOf(scratch);
}

void CompressedFrame::Decompress(std::span<char> out) const {
  size_t size = stored_.size();
  switch (codec_) {
    case Codec::kNone:
      std::copy_n(stored_.data(), std::min(size, out.size()), out.data());
      break;
    case Codec::kLz4:
      size = LZ4_decompress_safe(stored_.data(), out.data(), static_cast<int>(size),
                                 static_cast<int>(out.size()));
      break;
    case Codec::kZstd:
      size = ZSTD_decompressDCtx(ContextOfThread<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx>(),
                                 out.data(), out.size(), stored_.data(), size);
      break;
    default:
      ThrowDamaged("A frame has an unknown codec.");
  }
  // Both libraries report failure with a number that is no possible size.
  CheckIntact(size == out.size(), "A frame does not decompress to its size.");
}

}  // namespace columnar
