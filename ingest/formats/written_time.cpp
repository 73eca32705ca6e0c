#include "ingest/formats/written_time.h"

#include <algorithm>
#include <ctime>

#include "ingest/records/ascii.h"

namespace columnar::ingest {
namespace {

using Layout = WrittenTime::Layout;

// Each method takes what it names and returns true, or else returns false.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool YearFirst() {
    const bool has_date = Number(4, 4, year()) && Separator() && Number(1, 2, month()) &&
                          Skip(separator_) && Number(1, 2, day());
    return has_date && BetweenDateAndClock() && Clock(Layout::kYearFirst);
  }

  // 20260301T120000, 20260301-12:00:00 and 260301 120000: ISO 8601 has these in one order only.
  bool Compact() {
    const size_t digits = DigitsAhead();
    int date = 0;
    if ((digits != 6 && digits != 8) || !Number(digits, digits, date) || !SkipAny("T -_")) {
      return false;
    }
    time_.numbers = {date / 10000, date / 100 % 100, date % 100};
    if (digits == 6) year() = FullYear(year());
    if (year() < 1970 || year() > 2099) return false;
    int clock = 0;
    if (!Number(6, 6, clock)) return Clock(Layout::kCompact);
    time_.layout = Layout::kCompact;
    Fraction();
    return SetClock(clock / 10000, clock / 100 % 100, clock % 100) && Zone();
  }

  bool Numbers() {
    auto& [first, second, third] = time_.numbers;
    const bool has_date = Number(1, 2, first) && Separator() && Number(1, 2, second) &&
                          Skip(separator_) && (Number(2, 2, third) || Number(4, 4, third));
    return has_date && BetweenDateAndClock() && Clock(Layout::kNumbers);
  }

  // 01/Mar/2026:12:00:00, 01-Mar-2026 12:00:00, Sun, 01 Mar 2026 12:00:00 and 2026-Mar-01 12:00:00
  bool MonthInMiddle() {
    Weekday();
    const bool has_date = Number(4, 4, year())
                              ? SkipAny("/- ") && Month() && SkipAny("/- ") && Number(1, 2, day())
                              : Number(1, 2, day()) && SkipAny("/- ") && Month() &&
                                    SkipAny("/- ") && Number(4, 4, year());
    return has_date && BetweenDateAndClock() && Clock(Layout::kMonthName);
  }

  // Mar  1 12:00:00, Sun Mar 01 12:00:00 UTC 2026 and March 1, 2026 1:00:00 PM
  bool MonthFirst() {
    Weekday();
    if (!Month() || !Spaces() || !Number(1, 2, day())) return false;
    Skip(',');
    if (!Spaces()) return false;
    const bool has_year = Number(4, 4, year());
    if ((has_year && !BetweenDateAndClock()) || !Clock(Layout::kMonthName)) return false;
    TimeScanner ahead = *this;
    if (!time_.zone_name.empty()) ahead.rest_.remove_prefix(1 + time_.zone_name.size());
    if (!has_year && ahead.Skip(' ') && ahead.Number(4, 4, ahead.year()) && ahead.year() >= 1970 &&
        ahead.year() < 2100 && (ahead.rest_.empty() || !IsLetter(ahead.rest_[0]))) {
      *this = ahead;
    } else if (!has_year) {
      time_.zone_name = {};  // In syslog, it is the host.
    }
    return true;
  }

  // I0301 12:00:00.123456, as glog and Kubernetes write it.
  bool AfterLevelLetter() {
    int date = 0;
    if (!SkipAny("IWEF")) return false;
    if (DigitsAhead() == 8) return Compact();
    if (!Number(4, 4, date)) return false;
    time_.numbers = {0, date / 100, date % 100};
    return Skip(' ') && Clock(Layout::kMonthName);
  }

  // Only from 2001 to 2065, as other numbers of this length are rarely times.
  bool Epoch() {
    const size_t digits = DigitsAhead();
    if ((digits != 10 && digits != 13) || rest_[0] == '0' || rest_[0] > '2') return false;
    time_.layout = Layout::kEpoch;
    const size_t length = std::min(rest_.size(), rest_.find_first_not_of(".0123456789"));
    const std::optional<Instant> instant = ParseEpoch(rest_.substr(0, length));
    if (!instant) return false;
    time_.seconds = instant->micros / kMicrosInSecond;
    time_.nanos = static_cast<int32_t>(instant->micros % kMicrosInSecond * 1000 + instant->nanos);
    rest_.remove_prefix(length);
    return rest_.empty() || !IsLetter(rest_[0]);
  }

  bool Stated(std::string_view format) {
    constexpr int kUnset = INT32_MIN;
    std::tm fields{};
    fields.tm_year = kUnset;
    fields.tm_gmtoff = kUnset;
    while (!format.empty()) {
      const std::string piece(format.substr(0, format.find("%f")));
      const std::string text(rest_.substr(0, 100));
      const char* end = strptime(text.c_str(), piece.c_str(), &fields);
      if (end == nullptr) return false;
      rest_.remove_prefix(end - text.c_str());
      format.remove_prefix(piece.size());
      if (TakePrefix(format, "%f") && !FractionDigits()) return false;
    }
    time_.layout = Layout::kStated;
    time_.numbers = {fields.tm_year == kUnset ? 0 : fields.tm_year + 1900, fields.tm_mon + 1,
                     fields.tm_mday};
    if (fields.tm_gmtoff != kUnset) time_.utc_offset = static_cast<int>(fields.tm_gmtoff);
    if (time_.nanos == 0) Fraction();
    return SetClock(fields.tm_hour, fields.tm_min, fields.tm_sec) && (time_.utc_offset || Zone());
  }

  bool FractionDigits() {
    const size_t digits = DigitsAhead();
    time_.nanos = 0;
    for (size_t i = 0; i < 9; ++i)
      time_.nanos = time_.nanos * 10 + (i < digits ? rest_[i] - '0' : 0);
    rest_.remove_prefix(digits);
    return digits > 0;
  }

  static int FullYear(int two_digits) { return two_digits + (two_digits < 69 ? 2000 : 1900); }

  const WrittenTime& time() const { return time_; }
  size_t bytes_left() const { return rest_.size(); }

 private:
  int& year() { return time_.numbers[0]; }
  int& month() { return time_.numbers[1]; }
  int& day() { return time_.numbers[2]; }

  template <typename Test>
  size_t Ahead(Test test) const {
    constexpr size_t kLongestRun = 32;
    size_t count = 0;
    while (count < std::min(rest_.size(), kLongestRun) && test(rest_[count])) ++count;
    return count;
  }
  size_t DigitsAhead() const { return Ahead(IsDigit); }

  bool Skip(char c) { return TakePrefix(rest_, {&c, 1}); }
  bool SkipAny(std::string_view set) {
    return !rest_.empty() && set.find(rest_[0]) != std::string_view::npos && Skip(rest_[0]);
  }
  bool Spaces() {
    if (TakePrefix(rest_, "\u00A0")) return true;  // From a web page.
    const size_t count = Ahead([](char c) { return c == ' '; });
    rest_.remove_prefix(count);
    return count > 0;
  }

  bool Separator() {
    separator_ = rest_.empty() ? '\0' : rest_[0];
    return SkipAny("-/.");
  }

  bool BetweenDateAndClock() {
    for (const char* mark : {" - ", " at ", "]["}) {
      if (TakePrefix(rest_, mark)) return true;
    }
    const bool has_mark = SkipAny("Tt_-:,\t");
    return Spaces() || has_mark;
  }

  bool Number(size_t least, size_t most, int& number) {
    const size_t digits = DigitsAhead();
    if (digits < least || digits > most) return false;
    number = 0;
    for (const char digit : rest_.substr(0, digits)) number = number * 10 + (digit - '0');
    rest_.remove_prefix(digits);
    return true;
  }

  // The place, from 1, of the name that the next word is or begins. 0 if there is none.
  int Name(std::initializer_list<std::string_view> names) {
    const std::string_view word = rest_.substr(0, Ahead(IsLetter));
    int place = 1;
    for (const std::string_view name : names) {
      if (word.size() >= 3 && EqualIgnoringCase(word, name.substr(0, word.size()))) {
        rest_.remove_prefix(word.size());
        return place;
      }
      ++place;
    }
    return 0;
  }

  bool Month() {
    month() = Name({"january", "february", "march", "april", "may", "june", "july", "august",
                    "september", "october", "november", "december"});
    return month() != 0;
  }

  void Weekday() {
    if (Name({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}) == 0) {
      return;
    }
    Skip(',');
    Spaces();
  }

  void Fraction() {
    if (rest_.size() > 1 && IsDigit(rest_[1]) && SkipAny(".,")) {
      FractionDigits();
      return;
    }
    TimeScanner ahead = *this;
    if (ahead.Skip(':') && ahead.DigitsAhead() == 3 && ahead.FractionDigits()) *this = ahead;
  }

  bool Clock(Layout layout) {
    time_.layout = layout;
    int hour = 0, minute = 0, second = 0;
    if (!Number(1, 2, hour)) return false;
    const char mark = rest_.empty() ? '\0' : rest_[0];
    if (!SkipAny(":.") || !Number(2, 2, minute)) return false;
    if (rest_.size() > 1 && IsDigit(rest_[1]) && Skip(mark)) {
      if (!Number(2, 2, second)) return false;
      Fraction();
    } else if (mark != ':') {
      return false;
    }
    TimeScanner ahead = *this;
    // Newer locales put a narrow no-break space there.
    if (!ahead.Skip(' ')) TakePrefix(ahead.rest_, "\u202F");
    const std::string_view half = ahead.rest_.substr(0, ahead.Ahead(IsLetter));
    if (hour >= 1 && hour <= 12 && IsAmong(half, {"AM", "PM", "am", "pm"})) {
      hour = hour % 12 + (ToLower(half[0]) == 'p' ? 12 : 0);
      rest_ = ahead.rest_.substr(2);
    }
    return SetClock(hour, minute, second) && Zone();
  }

  bool SetClock(int hour, int minute, int second) {
    time_.seconds = hour * 3600 + minute * 60 + second;
    return hour < 24 && minute < 60 && second <= 60;
  }

  bool Offset(size_t least_hour_digits) {
    const int sign = rest_.starts_with('-') ? -1 : 1;
    int hours = 0, minutes = 0;
    if (!SkipAny("+-")) return false;
    if (Number(4, 4, hours)) {
      minutes = hours % 100;
      hours /= 100;
    } else if (!Number(least_hour_digits, 2, hours) ||
               (Skip(':') && DigitsAhead() > 0 && !Number(2, 2, minutes))) {
      return false;
    }
    time_.utc_offset = sign * (hours * 3600 + minutes * 60);
    return hours <= 14 && minutes % 15 == 0 && minutes < 60 && Ahead(IsLetter) == 0;
  }

  // Always succeeds, as a time needs no zone.
  bool Zone() {
    TimeScanner ahead = *this;
    const bool is_apart = ahead.Skip(' ');
    const std::string_view word = ahead.rest_.substr(0, ahead.Ahead(IsLetterOrDigit));
    if (IsAmong(word, {"Z", "UTC", "GMT"}) || (word == "z" && !is_apart)) {
      ahead.rest_.remove_prefix(word.size());
      *this = ahead;
      time_.utc_offset = 0;
    } else if (is_apart && word.size() >= 3 && std::all_of(word.begin(), word.end(), IsUpper)) {
      time_.zone_name = word;
      return true;
    }
    // After a space, "-12" is more likely the start of the message.
    const size_t before = ahead.bytes_left();
    if (ahead.Offset(time_.utc_offset ? 1 : 2) &&
        (!is_apart || time_.utc_offset || before - ahead.bytes_left() > 3 ||
         ahead.rest_.starts_with(" ["))) {
      *this = ahead;
    }
    return true;
  }

  std::string_view rest_;
  char separator_ = '\0';
  WrittenTime time_;
};

std::optional<WrittenTime> TimeAt(std::string_view line, size_t at, const std::string& format) {
  std::optional<WrittenTime> time;
  const auto found = [&](auto read) {
    TimeScanner scanner(line.substr(at));
    if (!read(scanner)) return false;
    if (scanner.time().layout != Layout::kEpoch && scanner.time().PossibleOrders() == 0)
      return false;
    time = scanner.time();
    time->begin = at;
    time->text = line.substr(at, line.size() - at - scanner.bytes_left());
    return true;
  };
  const bool is_first = at == 0 || (at == 1 && line[0] == '[');
  if (!format.empty()) {
    found([&](TimeScanner& scanner) { return scanner.Stated(format); });
  } else if (IsDigit(line[at])) {
    found([](TimeScanner& scanner) { return scanner.YearFirst(); }) ||
        found([](TimeScanner& scanner) { return scanner.Numbers(); }) ||
        found([](TimeScanner& scanner) { return scanner.Compact(); }) ||
        found([](TimeScanner& scanner) { return scanner.MonthInMiddle(); }) ||
        found([&](TimeScanner& scanner) { return is_first && scanner.Epoch(); });
  } else {
    found([&](TimeScanner& scanner) { return is_first && scanner.AfterLevelLetter(); }) ||
        found([](TimeScanner& scanner) { return scanner.MonthFirst(); }) ||
        found([](TimeScanner& scanner) { return scanner.MonthInMiddle(); });
  }
  return time;
}

}  // namespace

std::optional<Date> WrittenTime::DateIn(DateOrders order) const {
  const auto [first, second, third] = numbers;
  Date date{first, second, third};
  if (layout == Layout::kNumbers) {
    if (order == kDayMonthYear) date = {third, second, first};
    if (order == kMonthDayYear) date = {third, first, second};
    if (date.year < 100) date.year = TimeScanner::FullYear(date.year);
  }
  if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31) return {};
  // With no year, it is year 0, which has a 29 February.
  const auto day = std::chrono::year(date.year) / date.month / date.day;
  return day.ok() ? std::optional(date) : std::nullopt;
}

DateOrders WrittenTime::PossibleOrders() const {
  DateOrders possible = 0;
  for (const DateOrders order : {kYearMonthDay, kDayMonthYear, kMonthDayYear}) {
    if (DateIn(order)) possible |= order;
  }
  return possible;
}

std::optional<WrittenTime> FindTime(std::string_view line, const std::string& format,
                                    size_t reach) {
  for (size_t at = 0; at < std::min(line.size(), reach); ++at) {
    // Not in the middle of a word, a number or a file's name.
    const bool is_start = at == 0 || (!IsLetterOrDigit(line[at - 1]) && line[at - 1] != '.') ||
                          (line[at - 1] == 'm' && line.substr(0, at).find('\x1B') != line.npos);
    if (!is_start || line[at] == ' ' || (format.empty() && !IsLetterOrDigit(line[at]))) continue;
    if (std::optional<WrittenTime> time = TimeAt(line, at, format)) return time;
  }
  return {};
}

std::optional<Instant> ParseEpoch(std::string_view number) {
  // A double's shortest text may have an exponent.
  char plain[40];
  if (number.find_first_of("eE") != std::string_view::npos) {
    const auto written =
        std::to_chars(plain, plain + sizeof plain, ParseNumber<double>(number).value_or(0),
                      std::chars_format::fixed);
    if (written.ec != std::errc()) return {};
    number = {plain, written.ptr};
  }
  const std::optional<uint64_t> whole = ParseNumber<uint64_t>(TakeUntil(number, '.'));
  TimeScanner fraction(number);
  fraction.FractionDigits();
  if (!whole || fraction.bytes_left() > 0) return {};
  // Each unit is taken for the years from 2001 to 2286.
  uint64_t least = 1'000'000'000;
  for (uint64_t nanos_in_unit = 1'000'000'000; nanos_in_unit > 0; nanos_in_unit /= 1000) {
    if (*whole >= least && *whole / 10 < least) {
      return Instant::FromNanos(*whole * nanos_in_unit +
                                fraction.time().nanos * nanos_in_unit / 1'000'000'000);
    }
    least *= 1000;
  }
  return {};
}

}  // namespace columnar::ingest
