#include "parse/time_text.h"

#include <chrono>
#include <cmath>

#include "parse/number_text.h"

namespace columnar {
namespace {

constexpr size_t kDateChars = sizeof "2000-01-01" - 1;
constexpr size_t kTimeChars = sizeof "2000-01-01 00:00:00" - 1;
constexpr int kMaxZoneHours = 15;

// Too large for any field if they are not digits.
unsigned TwoDigits(const char* at) {
  return IsAsciiDigit(at[0]) && IsAsciiDigit(at[1]) ? (at[0] - '0') * 10 + at[1] - '0' : 10000;
}

// Z, +hh, +hhmm or +hh:mm.
std::optional<int32_t> ParseZone(std::string_view text) {
  if (text == "Z") return 0;
  const bool has_minutes = text.size() == 5 || (text.size() == 6 && text[3] == ':');
  if ((text.size() != 3 && !has_minutes) || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const unsigned hours = TwoDigits(&text[1]);
  const unsigned minutes = has_minutes ? TwoDigits(&text[text.size() - 2]) : 0;
  if (hours > kMaxZoneHours || minutes > 59) return std::nullopt;
  return static_cast<int32_t>(hours * 3600 + minutes * 60) * (text[0] == '-' ? -1 : 1);
}

}  // namespace

std::optional<int32_t> ParseDate(std::string_view text) {
  namespace chrono = std::chrono;
  if (text.size() != kDateChars || text[4] != '-' || text[7] != '-') return std::nullopt;
  const unsigned year = TwoDigits(text.data()) * 100 + TwoDigits(&text[2]);
  const unsigned month = TwoDigits(&text[5]);
  const unsigned day = TwoDigits(&text[8]);
  if (year == 0 || year > 9999 || month > 12 || day > 31) return std::nullopt;
  const chrono::year_month_day date(chrono::year(static_cast<int>(year)), chrono::month(month),
                                    chrono::day{day});
  if (!date.ok()) return std::nullopt;
  constexpr chrono::sys_days kEpoch = chrono::year(2000) / 1 / 1;
  return (chrono::sys_days(date) - kEpoch).count();
}

std::optional<ParsedTime> ParseTime(std::string_view text) {
  if (text.size() < kTimeChars || (text[10] != ' ' && text[10] != 'T') || text[13] != ':' ||
      text[16] != ':') {
    return std::nullopt;
  }
  const std::optional<int32_t> days = ParseDate(text.substr(0, kDateChars));
  const unsigned hour = TwoDigits(&text[11]);
  const unsigned minute = TwoDigits(&text[14]);
  const unsigned second = TwoDigits(&text[17]);
  if (!days || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  ParsedTime time;
  time.local_microseconds = (((*days * int64_t{24} + hour) * 60 + minute) * 60 + second) * 1000000;

  size_t at = kTimeChars;
  if (at < text.size() && text[at] == '.') {
    constexpr int32_t kPowers[] = {1,      10,      100,      1000,      10000,
                                   100000, 1000000, 10000000, 100000000, 1000000000};
    int32_t fraction = 0;
    for (++at; at < text.size() && IsAsciiDigit(text[at]) && time.decimals < 9; ++at) {
      fraction = fraction * 10 + text[at] - '0';
      ++time.decimals;
    }
    if (time.decimals == 0) return std::nullopt;
    // PostgreSQL rounds nanoseconds in floating point, which decides the ties.
    time.local_microseconds +=
        time.decimals <= 6
            ? int64_t{fraction} * kPowers[6 - time.decimals]
            : std::llrint(static_cast<double>(fraction) / kPowers[time.decimals] * 1e6);
  }
  if (at == text.size()) return time;
  time.seconds_east = ParseZone(text.substr(at));
  return time.seconds_east ? std::optional(time) : std::nullopt;
}

}  // namespace columnar
