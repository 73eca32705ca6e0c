#include "ingest/formats/severity.h"

#include <algorithm>

#include "ingest/records/ascii.h"

namespace columnar::ingest {
namespace {

int32_t SeverityOfWord(std::string_view word) {
  static constexpr std::pair<std::string_view, int32_t> kWords[] = {
      {"info", 9},      {"error", 17},  {"warn", 13},       {"warning", 13},      {"debug", 5},
      {"trace", 1},     {"trc", 1},     {"finest", 1},      {"finer", 2},         {"verbose", 4},
      {"fine", 5},      {"dbg", 5},     {"dbug", 5},        {"inf", 9},           {"notice", 10},
      {"wrn", 13},      {"err", 17},    {"information", 9}, {"informational", 9}, {"eror", 17},
      {"erro", 17},     {"severe", 17}, {"fatal", 21},      {"ftl", 21},          {"crit", 21},
      {"critical", 21}, {"alert", 22},  {"emerg", 23},      {"emergency", 23},    {"panic", 23}};
  for (const auto& [name, severity] : kWords) {
    if (EqualIgnoringCase(word, name)) return severity;
  }
  return 0;
}

// "an error" in a sentence is no level, but [error], <error>, level=error and [core:error] are.
bool IsSetApart(std::string_view before, std::string_view after) {
  if (before.ends_with("level=") || before.ends_with("lvl=")) return true;
  if (before.empty() || after.empty()) return false;
  const char opener = before.back();
  after = Trimmed(after.substr(0, 8));
  return !after.empty() &&
         ((after[0] == ']' && (opener == '[' || opener == ':')) ||
          (after[0] == '>' && opener == '<') || (after[0] == '|' && opener == '|'));
}

int32_t SeverityOfLetter(char letter) {
  return letter == 'I' ? kInfo : letter == 'W' ? kWarn : letter == 'E' ? kError : 21;
}

}  // namespace

int32_t SeverityNamed(std::string_view level) {
  const std::optional<unsigned> number = ParseNumber<unsigned>(level);
  if (!number) return SeverityOfWord(Trimmed(level));
  if (*number < 8) return SeverityOfSyslog(static_cast<int>(*number));
  return *number % 10 == 0 && *number <= 60 ? static_cast<int32_t>(*number / 10 * 4 - 3) : 0;
}

int32_t SeverityOfSyslog(int priority) {
  constexpr int32_t kSeverities[] = {23, 22, 21, kError, kWarn, 10, kInfo, 5};
  return kSeverities[priority % 8];
}

int32_t FindSeverity(std::string_view line, size_t time_end) {
  // Only glog's times begin with a letter and a digit.
  if (time_end > 1 && IsUpper(line[0]) && IsDigit(line[1]) && line.find(':') < time_end &&
      line.find(':') <= 12 && std::string_view("IWEF").find(line[0]) != std::string_view::npos) {
    return SeverityOfLetter(line[0]);
  }
  constexpr size_t kReach = 120;
  const auto is_in_word = [](char c) { return IsLetterOrDigit(c) || c == '_'; };
  bool has_word_after_time = false;
  for (size_t at = 0; at < std::min(line.size(), time_end + kReach);) {
    if (line[at] == '\x1B') at = std::min(line.find('m', at), line.size() - 1) + 1;  // A colour.
    size_t end = at;
    while (end < line.size() && is_in_word(line[end])) ++end;
    const std::string_view word = line.substr(at, end - at);
    const bool is_first = at >= time_end && !has_word_after_time;
    has_word_after_time |= at >= time_end && !word.empty();
    const bool is_in_path = at > 0 && (line[at - 1] == '/' || line[at - 1] == '.');
    const int32_t severity = word.size() >= 3 && !is_in_path ? SeverityOfWord(word) : 0;
    if (severity != 0 && (is_first || std::all_of(word.begin(), word.end(), IsUpper) ||
                          IsSetApart(line.substr(0, at), line.substr(end)))) {
      return severity;
    }
    at = end + (word.empty() && (at >= line.size() || line[at] != '\x1B') ? 1 : 0);
  }
  return 0;
}

std::string_view SeverityText(int32_t severity) {
  constexpr std::string_view kTexts[] = {"TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"};
  return severity >= 1 && severity <= 24 ? kTexts[(severity - 1) / 4] : "";
}

void OfferSeverity(LogRecord& record, int32_t severity) {
  if (severity == 0 || record.severity_number != 0) return;
  record.severity_number = severity;
  record.severity_text = SeverityText(severity);
}

}  // namespace columnar::ingest
