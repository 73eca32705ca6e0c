#include "admin/log_lines.h"

#include <sys/stat.h>

#include <algorithm>

#include "pg/guard.h"

namespace columnar {
namespace {

constexpr size_t kLogReadBytes = size_t{1} << 16;
// Loading makes several copies of a line, which together stay within a load's memory.
constexpr size_t kLongestLogLine = size_t{64} << 20;
constexpr std::string_view kUtf8ByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

LogLines::LogLines(std::string path, int encoding) : path_(std::move(path)), encoding_(encoding) {
  pg::Call([&] {
    file_ = AllocateFile(path_.c_str(), PG_BINARY_R);
    struct stat status {};
    if (file_ == nullptr || fstat(fileno(file_), &status) != 0) {
      ereport(ERROR, errcode_for_file_access(),
              errmsg("could not open file \"%s\" for reading: %m", path_.c_str()),
              errhint("The server reads this file, as its own user. For a file on the client, use "
                      "columnar-ingest."));
    }
    if (S_ISDIR(status.st_mode)) {
      ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
              errmsg("\"%s\" is a directory", path_.c_str()));
    }
    file_bytes_ = status.st_size;
  });
}

LogLines::~LogLines() {
  if (!pg::IsUnwinding()) FreeFile(file_);
}

std::optional<std::string_view> LogLines::Next() {
  std::optional<std::string_view> line = NextRawLine();
  if (!line) return {};
  ++line_number_;
  if (line->ends_with('\r')) line->remove_suffix(1);
  return ToDatabaseEncoding(WithBadBytesEscaped(*line));
}

bool LogLines::ReadMore() {
  pg::CheckForInterrupts();
  buffer_.erase(0, line_start_);
  line_start_ = 0;
  const size_t kept = buffer_.size();
  buffer_.resize(kept + kLogReadBytes);
  const size_t count = pg::Call([&] {
    const size_t read = fread(buffer_.data() + kept, 1, kLogReadBytes, file_);
    if (ferror(file_) != 0) {
      ereport(ERROR, errcode_for_file_access(),
              errmsg("could not read file \"%s\": %m", path_.c_str()));
    }
    return read;
  });
  buffer_.resize(kept + count);
  if (bytes_read_ == 0) RefuseIfNotText();
  if (bytes_read_ == 0 && encoding_ == PG_UTF8 && buffer_.starts_with(kUtf8ByteOrderMark)) {
    buffer_.erase(0, kUtf8ByteOrderMark.size());
  }
  bytes_read_ += static_cast<int64_t>(count);
  return count > 0;
}

std::optional<std::string_view> LogLines::NextRawLine() {
  size_t end = buffer_.find(terminator_, line_start_);
  while (end == std::string::npos) {
    const size_t searched = buffer_.size() - line_start_;
    if (searched > kLongestLogLine || !ReadMore()) break;
    end = buffer_.find(terminator_, searched);
  }
  if (end == std::string::npos && line_number_ == 0) {
    terminator_ = '\r';
    end = buffer_.find(terminator_);
  }
  if (line_start_ == buffer_.size()) return {};

  const std::string_view line = std::string_view(buffer_).substr(line_start_, end - line_start_);
  if (line.size() > kLongestLogLine) {
    throw Error(
        ERRCODE_PROGRAM_LIMIT_EXCEEDED,
        Format("line %lld of file \"%s\" is longer than %zu MB",
               static_cast<long long>(line_number_) + 1, path_.c_str(), kLongestLogLine >> 20));
  }
  line_start_ = end == std::string::npos ? buffer_.size() : end + 1;
  return line;
}

std::string_view LogLines::ToDatabaseEncoding(std::string_view line) {
  try {
    char* text = pg::Call(
        [&] { return pg_any_to_server(line.data(), static_cast<int>(line.size()), encoding_); });
    if (text == line.data()) return line;
    converted_ = text;
    pfree(text);
    return converted_;
  } catch (const pg::PostgresError& error) {
    const int code = error.data()->sqlerrcode;
    if (ERRCODE_TO_CATEGORY(code) != ERRCODE_DATA_EXCEPTION) throw;
    throw Error(code, Format("line %lld of file \"%s\" is not valid text: %s",
                             static_cast<long long>(line_number_), path_.c_str(), error.what()))
        .Hint("If the file has another encoding, name it, as in encoding => 'WIN1252'.");
  }
}

std::string_view LogLines::WithBadBytesEscaped(std::string_view line) {
  // SQL_ASCII says nothing of the file, so its bytes must be valid in the database's encoding.
  const int encoding = encoding_ == PG_SQL_ASCII ? GetDatabaseEncoding() : encoding_;
  escaped_.clear();
  while (true) {
    const size_t valid =
        pg_encoding_verifymbstr(encoding, line.data(), static_cast<int>(line.size()));
    if (valid == line.size() && escaped_.empty()) return line;
    escaped_.append(line, 0, valid);
    if (valid == line.size()) break;
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    const auto byte = static_cast<uint8_t>(line[valid]);
    escaped_.append({'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]});
    line.remove_prefix(valid + 1);
    pg::CheckForInterrupts();
  }
  ++escaped_lines_;
  return escaped_;
}

// Such a file would load as a mass of escapes.
void LogLines::RefuseIfNotText() const {
  const auto starts_with = [&](std::initializer_list<std::string_view> signatures) {
    return std::ranges::any_of(signatures, [&](auto bytes) { return buffer_.starts_with(bytes); });
  };
  const auto has_zeros_from = [&](size_t at) {
    return buffer_.size() >= 6 && buffer_[at] == 0 && buffer_[at + 2] == 0 &&
           buffer_[at + 4] == 0 && buffer_[1 - at] != 0 && buffer_[3 - at] != 0;
  };
  const char* kind =
      starts_with({"\x1F\x8B", "\x28\xB5\x2F\xFD", "\xFD\x37zXZ", "BZh91AY&SY", "PK\3\4"})
          ? "compressed"
      : starts_with({"\xFF\xFE", "\xFE\xFF"}) || has_zeros_from(0) || has_zeros_from(1)
          ? "in UTF-16"
          : nullptr;
  if (kind == nullptr) return;
  throw Error(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE, Format("file \"%s\" is %s", path_.c_str(), kind))
      .Hint("Load it with the program columnar-ingest.");
}

}  // namespace columnar
