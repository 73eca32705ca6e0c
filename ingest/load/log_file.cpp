#include "ingest/load/log_file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "ingest/load/interruption.h"
#include "ingest/records/refusal.h"
#include "ingest/streams/decompress.h"
#include "ingest/streams/transcode.h"

namespace columnar::ingest {
namespace {

using namespace std::string_view_literals;

constexpr size_t kPeekBytes = size_t{64} << 10;

// Enough for a signature, without waiting for a pipe's second line.
std::string_view FirstBytes(PeekingSource& source) {
  while (source.peeked().size() < kLongestSignature && !source.peeked().ends_with('\n') &&
         source.PeekMore()) {
  }
  return source.peeked();
}

void Skip(ByteSource& source, uint64_t bytes) {
  std::string skipped;
  while (bytes > 0 && source.ReadOnto(skipped.erase(), std::min<uint64_t>(bytes, kPeekBytes)) > 0) {
    bytes -= skipped.size();
  }
}

// Truncating a log that its writer does not append to leaves zeros where its old lines were.
uint64_t SkipHole(PeekingSource& source, bool is_within_hole) {
  constexpr size_t kShortestHole = 64;
  const auto zeros = [&] {
    return std::min(source.peeked().size(), source.peeked().find_first_not_of('\0'));
  };
  if (!is_within_hole && zeros() < kShortestHole) return 0;
  uint64_t skipped = 0;
  do {
    skipped += zeros();
    Skip(source, zeros());
  } while (source.peeked().empty() && source.PeekMore());
  return skipped;
}

// These would load as a mass of escapes.
void RefuseIfNotText(std::string_view start) {
  const auto has_at = [&](size_t at, std::string_view signature) {
    return start.size() > at && start.substr(at).starts_with(signature);
  };
  const char* kind = has_at(0, "PK\3\4") ? "a zip archive: unpack it"
                     : has_at(257, "ustar\0"sv) || has_at(257, "ustar  \0"sv)
                         ? "a tar archive: unpack it"
                     : has_at(0, "BZh") && has_at(4, "1AY&SY") ? "compressed with bzip2: unpack it"
                     : has_at(0, "\x04\x22\x4D\x18")           ? "compressed with lz4: unpack it"
                     : has_at(0, "7z\xBC\xAF")                 ? "a 7z archive: unpack it"
                     : has_at(0, "LPKSHHRH") ? "a journal: load the output of journalctl -o json"
                     : CompressionOf(start)  ? "compressed twice: unpack it once"
                                             : nullptr;
  if (kind != nullptr) throw Refusal(std::string("it is ") + kind);
  const auto is_zero = [&](size_t at) { return start[at] == '\0'; };
  if (start.size() >= 6 && is_zero(0) != is_zero(1) && is_zero(0) == is_zero(2) &&
      is_zero(0) == is_zero(4) && is_zero(1) == is_zero(3) && is_zero(1) == is_zero(5)) {
    throw Refusal(std::string("it seems to be in UTF-16: add --encoding UTF-16") +
                  (is_zero(0) ? "BE" : "LE"));
  }
}

}  // namespace

bool PeekingSource::PeekMore() {
  peeked_.erase(0, std::exchange(given_, 0));
  return source_->ReadOnto(peeked_, kPeekBytes) > 0;
}

size_t PeekingSource::Read(std::span<char> buffer) {
  if (peeked().empty()) return source_->Read(buffer);
  const size_t count = peeked().copy(buffer.data(), buffer.size());
  given_ += count;
  return count;
}

class LogFile::Descriptor final : public ByteSource {
 public:
  Descriptor(LogFile& file, uint64_t offset) : file_(file), offset_(offset) {}

  size_t Read(std::span<char> buffer) override {
    while (true) {
      // What a pipe gave cannot be read again, so a signal ends it and does not undo it.
      if (is_interrupted() && file_.is_pipe() && file_.IsIdleFor({})) return 0;
      if (is_interrupted() && (!file_.is_pipe() || file_.is_compressed_)) throw Interrupted();
      const ssize_t count = file_.is_pipe() ? read(file_.descriptor_, buffer.data(), buffer.size())
                                            : pread(file_.descriptor_, buffer.data(), buffer.size(),
                                                    static_cast<off_t>(offset_));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw Refusal(std::strerror(errno));
      file_.position_ = offset_ += count;
      return count;
    }
  }

 private:
  LogFile& file_;
  uint64_t offset_;
};

LogFile::LogFile(std::string path, std::string encoding)
    : path_(std::move(path)),
      encoding_(std::move(encoding)),
      descriptor_(path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw Refusal(std::strerror(errno));
  Refresh();
}

LogFile::~LogFile() { close(descriptor_); }

std::unique_ptr<PeekingSource> LogFile::ReadFrom(uint64_t offset) {
  uint64_t hole = is_pipe() ? 0 : std::max<off_t>(0, lseek(descriptor_, 0, SEEK_DATA));
  auto source = std::make_unique<PeekingSource>(std::make_unique<Descriptor>(*this, hole));
  const std::optional<Compression> compression = CompressionOf(FirstBytes(*source));
  is_compressed_ = compression.has_value();
  if (compression)
    source = std::make_unique<PeekingSource>(Decompressing(*compression, std::move(source)));

  FirstBytes(*source);
  hole += SkipHole(*source, hole > 0);

  std::string_view start = FirstBytes(*source);
  const char* marked = start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)
                           ? "UTF-32"
                       : start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ? "UTF-16"
                                                                                        : "";
  const std::string encoding = encoding_.empty() ? marked : encoding_;
  if (!encoding.empty())
    source = std::make_unique<PeekingSource>(Transcoding(encoding, std::move(source)));

  start = FirstBytes(*source);
  RefuseIfNotText(start);
  if (start.starts_with("\xEF\xBB\xBF")) offset += 3;
  if (!is_pipe() && !compression && encoding.empty()) {
    return std::make_unique<PeekingSource>(std::make_unique<Descriptor>(*this, hole + offset));
  }
  Skip(*source, offset);
  return source;
}

bool LogFile::IsIdleFor(std::chrono::milliseconds time) const {
  pollfd readable{descriptor_, POLLIN, 0};
  return is_pipe() && !is_compressed_ && poll(&readable, 1, static_cast<int>(time.count())) <= 0;
}

bool LogFile::Refresh() {
  const struct stat before = status_;
  fstat(descriptor_, &status_);
  return before.st_size != status_.st_size || before.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
         before.st_mtim.tv_nsec != status_.st_mtim.tv_nsec;
}

Instant LogFile::modified_at() const {
  if (is_pipe()) return Instant::Now();
  return {status_.st_mtim.tv_sec * kMicrosInSecond + status_.st_mtim.tv_nsec / 1000};
}

bool LogFile::was_moved() const {
  struct stat now {};
  return path_ != "-" && (stat(path_.c_str(), &now) != 0 || now.st_ino != status_.st_ino ||
                          now.st_dev != status_.st_dev);
}

double LogFile::fraction_read() const {
  return status_.st_size > 0
             ? std::min(1.0, static_cast<double>(position_) / static_cast<double>(status_.st_size))
             : 0;
}

}  // namespace columnar::ingest
