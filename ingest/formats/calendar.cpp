#include "ingest/formats/calendar.h"

#include "ingest/records/ascii.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

constexpr cctz::civil_second kStartOf1970(1970, 1, 1, 0, 0, 0);

cctz::civil_day DayOf(Instant instant) {
  return cctz::civil_day(kStartOf1970 + instant.micros / kMicrosInSecond);
}

// Only abbreviations that have one meaning, in minutes east.
std::optional<int> OffsetOfAbbreviation(std::string_view name) {
  static constexpr std::pair<std::string_view, int> kOffsets[] = {
      {"WET", 0},    {"WEST", 60},  {"CET", 60},    {"CEST", 120},  {"EET", 120},  {"EEST", 180},
      {"MSK", 180},  {"SAST", 120}, {"HKT", 480},   {"SGT", 480},   {"AWST", 480}, {"JST", 540},
      {"KST", 540},  {"ACST", 570}, {"ACDT", 630},  {"AEST", 600},  {"AEDT", 660}, {"NZST", 720},
      {"NZDT", 780}, {"EST", -300}, {"EDT", -240},  {"CDT", -300},  {"MST", -420}, {"MDT", -360},
      {"PST", -480}, {"PDT", -420}, {"AKST", -540}, {"AKDT", -480}, {"HST", -600}};
  for (const auto& [abbreviation, minutes] : kOffsets) {
    if (name == abbreviation) return minutes * 60;
  }
  return {};
}

}  // namespace

cctz::time_zone ZoneNamed(const std::string& name) {
  const std::string example = "2000-01-01 00:00:00" + name;
  const std::optional<WrittenTime> time = FindTime(example, "", 1);
  if (time && time->utc_offset && time->text == example) {
    return cctz::fixed_time_zone(std::chrono::seconds(*time->utc_offset));
  }
  cctz::time_zone zone;
  if (cctz::load_time_zone(name, &zone)) return zone;
  throw Refusal("unknown time zone " + Quoted(name) +
                ": write a name such as Europe/Paris, or an offset such as +02:00");
}

std::optional<Date> Calendar::DateOf(const WrittenTime& time) const {
  std::optional<Date> date;
  std::string choices;
  bool differ = false;
  for (const auto& [order, name] :
       {std::pair{kYearMonthDay, "ymd"}, std::pair{kDayMonthYear, "dmy"},
        std::pair{kMonthDayYear, "mdy"}}) {
    const std::optional<Date> reading = time.DateIn(order);
    if (time.layout != WrittenTime::Layout::kNumbers) return reading;
    if ((options_.orders & order) == 0 || !reading) continue;
    differ |= date && date != reading;
    choices.append(date ? " or --date-order " : "--date-order ").append(name);
    date = reading;
  }
  if (differ)
    throw AmbiguousTime("the date " + Quoted(time.text) + " is ambiguous: add " + choices);
  if (!date) throw AmbiguousTime(Quoted(time.text) + " is no date in the order of --date-order");
  return date;
}

int Calendar::YearOf(Date date) {
  const auto exists_in = [&](int year) {
    return cctz::civil_day(year, date.month, date.day).day() == date.day;
  };
  if (options_.year) {
    if (!previous_) return *options_.year;
    // Entries can be somewhat out of order, but a longer step back is the turn of a year.
    const cctz::civil_day earliest = DayOf(*previous_) - 35;
    const auto year = static_cast<int>(earliest.year());
    return cctz::civil_day(year, date.month, date.day) < earliest ? year + 1 : year;
  }
  const cctz::civil_day latest = DayOf(written_by_) + 1;  // Whatever the zone.
  auto year = static_cast<int>(latest.year());
  while (!exists_in(year) || cctz::civil_day(year, date.month, date.day) > latest) --year;
  if (!assumed_year_) assumed_year_ = year;
  return year;
}

int64_t Calendar::SecondsSince1970(cctz::civil_second local, const WrittenTime& time) {
  if (time.utc_offset) return local - kStartOf1970 - *time.utc_offset;
  const cctz::time_zone::civil_lookup found = options_.zone.lookup(local);
  const auto seconds = [](auto point) { return int64_t{point.time_since_epoch().count()}; };
  if (!time.zone_name.empty()) {
    for (const auto& point : {found.pre, found.post}) {
      if (time.zone_name == options_.zone.lookup(point).abbr) return seconds(point);
    }
    if (const auto offset = OffsetOfAbbreviation(time.zone_name)) {
      return local - kStartOf1970 - *offset;
    }
    if (IsAmong(time.zone_name, {"CST", "IST", "BST", "AST"})) {
      throw AmbiguousTime("the zone " + Quoted(time.zone_name) +
                          " has several meanings: name the place, as in --zone America/Chicago");
    }
  }
  assumed_zone_ = true;
  // An hour comes twice when clocks go back. In the second, the first reading is a step back.
  constexpr int64_t kDisorderSeconds = 60;
  const bool is_second_time =
      found.kind == found.REPEATED && previous_ &&
      seconds(found.pre) < previous_->micros / kMicrosInSecond - kDisorderSeconds;
  return seconds(is_second_time ? found.post : found.pre);
}

std::optional<Instant> Calendar::Resolve(const WrittenTime& time) {
  int64_t seconds = time.seconds;
  if (time.layout != WrittenTime::Layout::kEpoch) {
    const std::optional<Date> date = DateOf(time);
    if (!date) return {};
    const int year = date->year != 0 ? date->year : YearOf(*date);
    const cctz::civil_second midnight(year, date->month, date->day);
    if (midnight.day() != date->day) {
      throw AmbiguousTime("there is no " + Quoted(time.text) + " in " + std::to_string(year) +
                          ": check --year");
    }
    seconds = SecondsSince1970(midnight + time.seconds, time);
  }
  const Instant instant{seconds * kMicrosInSecond + time.nanos / 1000,
                        static_cast<int16_t>(time.nanos % 1000)};
  if (instant.micros < kEarliestMicros || instant.micros > kLatestMicros) return {};
  return previous_ = instant;
}

bool Calendar::IsOnlyTime(std::string_view text) const {
  text = Trimmed(text);
  const std::optional<WrittenTime> time = FindTime(text, options_.format, 1);
  return ParseEpoch(text) || (time && time->text == text);
}

std::optional<Instant> Calendar::ResolveField(std::string_view text) {
  text = Trimmed(text);
  const std::optional<WrittenTime> time = FindTime(text, options_.format, 1);
  if (time && time->layout != WrittenTime::Layout::kEpoch) return Resolve(*time);
  const std::optional<Instant> instant = ParseEpoch(text);
  if (instant) previous_ = instant;
  return instant;
}

}  // namespace columnar::ingest
