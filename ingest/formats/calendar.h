#pragma once

#include <cctz/time_zone.h>

#include <optional>
#include <string>

#include "ingest/formats/written_time.h"
#include "ingest/records/refusal.h"

namespace columnar::ingest {

// What the user has said about a log's times.
struct TimeOptions {
  std::string format;
  cctz::time_zone zone;     // UTC by default.
  std::optional<int> year;  // Of the first entry.
  DateOrders orders = kAnyDateOrder;
};

// A name such as Europe/Paris, or an offset such as +02:00. Throws a Refusal.
cctz::time_zone ZoneNamed(const std::string& name);

class AmbiguousTime : public Refusal {
  using Refusal::Refusal;
};

// Turns the times of one log into instants, in the order in which they were written.
class Calendar {
 public:
  // No entry is much later than `written_by`, which gives the year to a time without one.
  Calendar(TimeOptions options, Instant written_by)
      : options_(std::move(options)), written_by_(written_by) {}

  // Nothing for a day that does not exist. Throws AmbiguousTime.
  std::optional<Instant> Resolve(const WrittenTime& time);
  // The whole of a field's value: a time in any layout, or a count since 1970.
  std::optional<Instant> ResolveField(std::string_view text);

  // Whether such a value has nothing but its time.
  bool IsOnlyTime(std::string_view text) const;

  const std::string& format() const { return options_.format; }
  std::optional<Instant> previous() const { return previous_; }
  void set_written_by(Instant written_by) { written_by_ = written_by; }
  void set_previous(std::optional<Instant> previous) { previous_ = previous; }
  bool assumed_zone() const { return assumed_zone_; }
  std::optional<int> assumed_year() const { return assumed_year_; }

 private:
  std::optional<Date> DateOf(const WrittenTime& time) const;
  int YearOf(Date date);
  int64_t SecondsSince1970(cctz::civil_second local, const WrittenTime& time);

  TimeOptions options_;
  Instant written_by_;
  std::optional<Instant> previous_;
  bool assumed_zone_ = false;
  std::optional<int> assumed_year_;
};

}  // namespace columnar::ingest
