#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ingest/records/instant.h"

namespace columnar::ingest {

// A set of the ways to read a date that is written as three numbers.
using DateOrders = uint8_t;
inline constexpr DateOrders kYearMonthDay = 1;
inline constexpr DateOrders kDayMonthYear = 2;
inline constexpr DateOrders kMonthDayYear = 4;
inline constexpr DateOrders kAnyDateOrder = 7;

struct Date {
  bool operator==(const Date&) const = default;

  int year = 0;  // 0 if it was left out.
  int month = 0;
  int day = 0;
};

// A time as a log has it, which may leave its year, its zone and the order of its date open.
struct WrittenTime {
  enum class Layout : uint8_t { kYearFirst, kCompact, kNumbers, kMonthName, kEpoch, kStated };
  static constexpr size_t kLayouts = 6;

  // Nothing if there is no such day.
  std::optional<Date> DateIn(DateOrders order) const;
  DateOrders PossibleOrders() const;

  Layout layout = Layout::kYearFirst;
  size_t begin = 0;  // In the line.
  std::string_view text;
  std::array<int, 3> numbers{};  // Year, month and day, unless the layout is kNumbers.
  int64_t seconds = 0;           // Since midnight, or for kEpoch since 1970.
  int32_t nanos = 0;
  std::optional<int> utc_offset;  // In seconds.
  std::string_view zone_name;     // A word after the time, which may be no zone at all.

  size_t end() const { return begin + text.size(); }
};

// The first time that starts within `reach` bytes. A format is strptime's, with %f for a fraction;
// without one, the usual layouts are tried.
std::optional<WrittenTime> FindTime(std::string_view line, const std::string& format, size_t reach);

// A count since 1970 of seconds, milliseconds, microseconds or nanoseconds, told apart by its size.
std::optional<Instant> ParseEpoch(std::string_view number);

}  // namespace columnar::ingest
