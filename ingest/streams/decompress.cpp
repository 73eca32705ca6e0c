#include "ingest/streams/decompress.h"

#define ZLIB_CONST
#include <lzma.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include "ingest/records/limits.h"
#include "ingest/records/refusal.h"

namespace columnar::ingest {
namespace {

constexpr size_t kPackedReadBytes = size_t{64} << 10;

class Decompressor : public ByteSource {
 public:
  Decompressor(const char* format, std::unique_ptr<ByteSource> packed)
      : format_(format), packed_(std::move(packed)) {}
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  size_t Read(std::span<char> buffer) final {
    std::span<char> space = buffer;
    while (space.size() == buffer.size()) {
      bool is_exhausted = false;
      if (input_.empty()) {
        held_.clear();
        is_exhausted = packed_->ReadOnto(held_, kPackedReadBytes) == 0;
        input_ = held_;
      }
      if (is_between_archives_) {
        if (is_exhausted) break;
        // Tapes, tar and xz pad with zeros.
        input_.remove_prefix(std::min(input_.size(), input_.find_first_not_of('\0')));
        if (input_.empty()) continue;
        Start();
      }
      is_between_archives_ = Step(input_, space);
      if (is_exhausted && !is_between_archives_ && space.size() == buffer.size()) {
        throw Refusal(std::string("the ") + format_ + " data is truncated");
      }
    }
    return buffer.size() - space.size();
  }

 protected:
  virtual void Start() = 0;
  // Takes from the front of both. Returns whether an archive has ended.
  virtual bool Step(std::string_view& input, std::span<char>& space) = 0;

  [[noreturn]] void RefuseDamage(const char* cause) const {
    throw Refusal(std::string("the ") + format_ + " data is damaged: " + cause);
  }

  // zlib and liblzma name their fields alike.
  template <typename Stream, typename Code>
  static auto Advance(Stream& stream, std::string_view& input, std::span<char>& space, Code code) {
    stream.next_in = reinterpret_cast<const uint8_t*>(input.data());
    stream.avail_in = input.size();
    stream.next_out = reinterpret_cast<uint8_t*>(space.data());
    stream.avail_out = space.size();
    const auto result = code();
    input.remove_prefix(input.size() - stream.avail_in);
    space = space.last(stream.avail_out);
    return result;
  }

 private:
  const char* format_;
  std::unique_ptr<ByteSource> packed_;
  std::string held_;
  std::string_view input_;
  bool is_between_archives_ = true;
};

class GzipDecompressor final : public Decompressor {
 public:
  explicit GzipDecompressor(std::unique_ptr<ByteSource> packed)
      : Decompressor("gzip", std::move(packed)) {
    constexpr int kGzipOrZlibHeader = 32;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipOrZlibHeader) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecompressor() override { inflateEnd(&stream_); }

 private:
  void Start() override { inflateReset(&stream_); }

  bool Step(std::string_view& input, std::span<char>& space) override {
    const int result =
        Advance(stream_, input, space, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      RefuseDamage(stream_.msg != nullptr ? stream_.msg : zError(result));
    }
    return result == Z_STREAM_END;
  }

  z_stream stream_{};
};

class ZstdDecompressor final : public Decompressor {
 public:
  explicit ZstdDecompressor(std::unique_ptr<ByteSource> packed)
      : Decompressor("zstd", std::move(packed)), context_(ZSTD_createDCtx()) {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~ZstdDecompressor() override { ZSTD_freeDCtx(context_); }

 private:
  void Start() override {}

  bool Step(std::string_view& input, std::span<char>& space) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{space.data(), space.size(), 0};
    const size_t result = ZSTD_decompressStream(context_, &out, &in);
    if (ZSTD_isError(result) != 0) RefuseDamage(ZSTD_getErrorName(result));
    input.remove_prefix(in.pos);
    space = space.subspan(out.pos);
    return result == 0;
  }

  ZSTD_DCtx* context_;
};

class XzDecompressor final : public Decompressor {
 public:
  explicit XzDecompressor(std::unique_ptr<ByteSource> packed)
      : Decompressor("xz", std::move(packed)) {}
  ~XzDecompressor() override { lzma_end(&stream_); }

 private:
  void Start() override {
    constexpr uint64_t kMostMemory = uint64_t{512} << 20;  // xz -9 needs 65 MB.
    if (lzma_stream_decoder(&stream_, kMostMemory, 0) != LZMA_OK) throw std::bad_alloc();
  }

  bool Step(std::string_view& input, std::span<char>& space) override {
    const auto result =
        Advance(stream_, input, space, [&] { return lzma_code(&stream_, LZMA_RUN); });
    if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR) {
      RefuseDamage(result == LZMA_MEMLIMIT_ERROR ? "its dictionary is too large"
                                                 : "a check failed");
    }
    return result == LZMA_STREAM_END;
  }

  lzma_stream stream_{};
};

}  // namespace

std::optional<Compression> CompressionOf(std::string_view first_bytes) {
  if (first_bytes.starts_with("\x1F\x8B")) return Compression::kGzip;
  // The second is the skippable frame with which pzstd begins.
  if (first_bytes.starts_with("\x28\xB5\x2F\xFD") || first_bytes.starts_with("\x50\x2A\x4D\x18")) {
    return Compression::kZstd;
  }
  if (first_bytes.starts_with("\xFD\x37zXZ")) return Compression::kXz;
  return {};
}

std::unique_ptr<ByteSource> Decompressing(Compression compression,
                                          std::unique_ptr<ByteSource> packed) {
  if (compression == Compression::kGzip) {
    return std::make_unique<GzipDecompressor>(std::move(packed));
  }
  if (compression == Compression::kXz) return std::make_unique<XzDecompressor>(std::move(packed));
  return std::make_unique<ZstdDecompressor>(std::move(packed));
}

void RefuseLargeBody() {
  throw Refusal(Status::kTooLarge, "the body is larger than " +
                                       std::to_string(kMostInputBytes >> 20) +
                                       " MB once unpacked: send fewer records at a time");
}

std::string Decompressed(Compression compression, std::string_view packed) {
  const auto source = Decompressing(compression, std::make_unique<MemorySource>(packed));
  std::string out;
  while (source->ReadOnto(out, kPackedReadBytes) > 0) {
    if (out.size() > kMostInputBytes) RefuseLargeBody();
  }
  return out;
}

std::string SnappyDecompressed(std::string_view packed) {
  size_t length = 0;
  const bool has_length = snappy::GetUncompressedLength(packed.data(), packed.size(), &length);
  // No element of the format gives more than 64 bytes for 3, so a larger length is damage.
  const bool is_plausible = has_length && length / 22 <= packed.size();
  if (is_plausible && length > kMostInputBytes) RefuseLargeBody();
  std::string out;
  if (!is_plausible || !snappy::Uncompress(packed.data(), packed.size(), &out)) {
    throw Refusal("the body is not in Snappy's block format");
  }
  return out;
}

}  // namespace columnar::ingest
