#include "ingest/streams/transcode.h"

#include <iconv.h>

#include <cerrno>

#include "ingest/records/ascii.h"
#include "ingest/records/refusal.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

size_t UnitBytesOf(std::string_view encoding) {
  if (!EqualIgnoringCase(encoding.substr(0, 3), "UTF")) return 1;
  const auto has = [&](const char* bits) { return encoding.find(bits) != std::string_view::npos; };
  return has("32") ? 4 : has("16") ? 2 : 1;
}

class Transcoder final : public ByteSource {
 public:
  Transcoder(const std::string& encoding, std::unique_ptr<ByteSource> encoded)
      : encoded_(std::move(encoded)),
        unit_bytes_(UnitBytesOf(encoding)),
        converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
      throw Refusal("unknown encoding " + Quoted(encoding) + ": iconv --list names them");
    }
  }
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() override { iconv_close(converter_); }

  size_t Read(std::span<char> buffer) override {
    while (given_ == output_.size()) {
      const bool is_exhausted = encoded_->ReadOnto(input_, kReadBytes) == 0;
      if (input_.empty()) return 0;
      Convert(is_exhausted);
    }
    const size_t count = output_.copy(buffer.data(), buffer.size(), given_);
    given_ += count;
    return count;
  }

 private:
  static constexpr size_t kReadBytes = size_t{64} << 10;

  // Leaves half a character in the input, unless no more will come.
  void Convert(bool is_last) {
    output_.clear();
    given_ = 0;
    char* in = input_.data();
    size_t in_left = input_.size();
    while (in_left > 0) {
      char converted[4096];
      char* out = converted;
      size_t out_left = sizeof converted;
      const bool failed = iconv(converter_, &in, &in_left, &out, &out_left) == SIZE_MAX;
      const int cause = errno;
      output_.append(converted, out);
      if (!failed || cause == E2BIG) continue;
      if (cause == EINVAL && !is_last) break;
      for (size_t i = 0; i < unit_bytes_ && in_left > 0; ++i, --in_left) {
        AppendEscapedByte(output_, *in++);
      }
    }
    input_.erase(0, input_.size() - in_left);
  }

  std::unique_ptr<ByteSource> encoded_;
  size_t unit_bytes_;  // Skipping less than a unit would garble all that follows.
  iconv_t converter_;
  std::string input_;
  std::string output_;
  size_t given_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> Transcoding(const std::string& encoding,
                                        std::unique_ptr<ByteSource> encoded) {
  return std::make_unique<Transcoder>(encoding, std::move(encoded));
}

}  // namespace columnar::ingest
