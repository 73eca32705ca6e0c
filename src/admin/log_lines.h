#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "pg/postgres.h"

namespace columnar {

// Reads a file on the server a line at a time, in the database's encoding. A line ends at LF or
// CRLF, or at CR in a file that has no LF at all. Nothing else in it is interpreted. A zero
// byte, and a byte that is not valid in the file's encoding, is given as \xNN.
class LogLines {
 public:
  LogLines(std::string path, int encoding);
  LogLines(const LogLines&) = delete;
  LogLines& operator=(const LogLines&) = delete;
  ~LogLines();

  // Valid until the next call.
  std::optional<std::string_view> Next();

  int64_t line_number() const { return line_number_; }
  int64_t escaped_lines() const { return escaped_lines_; }
  int64_t bytes_read() const { return bytes_read_; }
  int64_t file_bytes() const { return file_bytes_; }

 private:
  bool ReadMore();
  std::optional<std::string_view> NextRawLine();
  std::string_view ToDatabaseEncoding(std::string_view line);
  std::string_view WithBadBytesEscaped(std::string_view line);
  void RefuseIfNotText() const;

  std::string path_;
  int encoding_;
  FILE* file_ = nullptr;
  std::string buffer_;
  size_t line_start_ = 0;
  char terminator_ = '\n';
  std::string escaped_;
  std::string converted_;
  int64_t line_number_ = 0;
  int64_t escaped_lines_ = 0;
  int64_t bytes_read_ = 0;
  int64_t file_bytes_ = 0;
};

}  // namespace columnar
