#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ingest/formats/access_log.h"
#include "ingest/formats/calendar.h"
#include "ingest/records/json_reader.h"
#include "ingest/records/limits.h"
#include "ingest/records/log_record.h"

namespace columnar::ingest {

enum class Format : uint8_t { kAuto, kText, kLines, kJson, kLogfmt, kSyslog, kAccess, kContainer };

// The layouts whose times a log has in the middle of its lines. In any other log, a time there is
// part of the message.
using InnerLayouts = std::bitset<WrittenTime::kLayouts>;

// How far into a line its time can start.
inline constexpr size_t kTimeReach = 200;

// Whether no more than punctuation, numbers and a level come before the time.
bool IsLeadingTime(std::string_view line, const WrittenTime& time);

// What a line looks like. It points into the line.
struct LineShape {
  enum class Kind : uint8_t { kText, kJson, kLogfmt, kAccess };

  Kind kind = Kind::kText;
  std::optional<JsonValue> json;
  std::optional<AccessLine> access;
  std::optional<WrittenTime> time;  // Of text.
};

// Finds an entry's time, level and attributes.
class EntryReader {
 public:
  EntryReader(Format format, InnerLayouts inner_layouts)
      : format_(format), inner_layouts_(inner_layouts), parser_(kDeepestNesting) {}

  // Valid until the next call.
  LineShape ShapeOf(std::string_view line);

  // Sets the body, and adds what it finds to the record. Returns the entry's time, if it has one
  // and a calendar is given.
  static std::optional<Instant> Read(std::string_view line, const LineShape& shape,
                                     Calendar* calendar, LogRecord& record);

  void set_time_format(std::string format) { time_format_ = std::move(format); }
  bool Allows(Format format) const {
    return format_ == format || format_ == Format::kAuto || format_ == Format::kContainer;
  }
  Format format() const { return format_; }
  JsonParser& parser() { return parser_; }

 private:
  Format format_;
  InnerLayouts inner_layouts_;
  std::string time_format_;
  JsonParser parser_;
};

}  // namespace columnar::ingest
