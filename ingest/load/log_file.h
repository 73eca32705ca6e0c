#pragma once

#include <sys/stat.h>

#include <chrono>
#include <memory>
#include <string>

#include "ingest/records/instant.h"
#include "ingest/streams/byte_source.h"

namespace columnar::ingest {

// Lets its reader look at the next bytes first.
class PeekingSource final : public ByteSource {
 public:
  explicit PeekingSource(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  // Returns false at the end.
  bool PeekMore();
  std::string_view peeked() const { return std::string_view(peeked_).substr(given_); }
  size_t Read(std::span<char> buffer) override;

 private:
  std::unique_ptr<ByteSource> source_;
  std::string peeked_;
  size_t given_ = 0;
};

// An open file or pipe, read as UTF-8 with no compression and no byte-order mark. All offsets are
// in that text. Failures throw a Refusal.
class LogFile {
 public:
  // "-" is standard input. With no encoding, it is UTF-8 unless a byte-order mark says UTF-16.
  LogFile(std::string path, std::string encoding);
  LogFile(const LogFile&) = delete;
  LogFile& operator=(const LogFile&) = delete;
  ~LogFile();

  // A pipe can be read only once, and from 0.
  std::unique_ptr<PeekingSource> ReadFrom(uint64_t offset);

  const std::string& path() const { return path_; }
  bool is_pipe() const { return !S_ISREG(status_.st_mode); }
  // Whether a pipe has nothing to read for so long. An archive is never said to be idle.
  bool IsIdleFor(std::chrono::milliseconds time) const;

  // Returns whether its size or time has changed since the last call.
  bool Refresh();
  Instant modified_at() const;
  // Whether the path now leads to another file or to none.
  bool was_moved() const;
  // How far the last read got, from 0 to 1.
  double fraction_read() const;

 private:
  class Descriptor;

  std::string path_;
  std::string encoding_;
  int descriptor_;
  struct stat status_ {};
  uint64_t position_ = 0;
  bool is_compressed_ = false;
};

}  // namespace columnar::ingest
