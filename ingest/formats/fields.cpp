#include "ingest/formats/fields.h"

#include <unicode/utf8.h>

#include <algorithm>

#include "ingest/formats/severity.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {
namespace {

// In order of preference.
constexpr std::string_view kMessageFields[] = {
    "message", "msg", "MESSAGE", "Message", "@m", "@mt", "body", "short_message", "log", "event"};
constexpr std::string_view kTimeFields[] = {
    "@timestamp", "timestamp",  "time",     "ts",
    "@t",         "Timestamp",  "Time",     "__REALTIME_TIMESTAMP",
    "asctime",    "timeMillis", "datetime", "time_iso8601",
    "time_local", "date",       "t"};

std::optional<std::string> TakeValue(std::string_view& text) {
  if (text.starts_with('"')) return TakeQuoted(text);
  const std::string_view value = text.substr(0, text.find(' '));
  text.remove_prefix(value.size());
  return std::string(value);
}

// Returns whether the line has only pairs.
template <typename Visit>
bool ForEachPair(std::string_view line, bool skips_other_words, const Visit& visit) {
  while (!(line = Trimmed(line)).empty()) {
    size_t length = 0;
    while (length < line.size() && (IsLetterOrDigit(line[length]) ||
                                    std::string_view("_.-@/").find(line[length]) != line.npos)) {
      ++length;
    }
    const std::string_view key = line.substr(0, length);
    line.remove_prefix(length);
    if (key.empty() || !TakePrefix(line, "=")) {
      if (!skips_other_words) return false;
      TakeUntil(line, ' ');
      continue;
    }
    const std::optional<std::string> value = TakeValue(line);
    if (!value) return false;
    visit(key, *value);
  }
  return true;
}

void AppendEscaped(std::string_view& text, std::string& out) {
  constexpr std::string_view kLetters = "abfnrtv\"\\";
  const size_t digits = text[0] == 'x' ? 2 : text[0] == 'u' ? 4 : text[0] == 'U' ? 8 : 0;
  const auto code = ParseNumber<uint32_t>(text.substr(1, digits), 16);
  if (code && text.size() > digits && *code <= 0x10FFFF) {
    uint8_t bytes[U8_MAX_LENGTH] = {static_cast<uint8_t>(*code)};
    size_t length = digits == 2 ? 1 : 0;
    if (digits > 2) U8_APPEND_UNSAFE(bytes, length, *code);
    out.append(bytes, bytes + length);
    text.remove_prefix(1 + digits);
  } else if (const size_t place = kLetters.find(text[0]); place != std::string_view::npos) {
    out += "\a\b\f\n\r\t\v\"\\"[place];
    text.remove_prefix(1);
  } else {
    out += '\\';
  }
}

}  // namespace

std::optional<std::string> TakeQuoted(std::string_view& text) {
  if (!TakePrefix(text, "\"")) return {};
  std::string out;
  while (!TakePrefix(text, "\"")) {
    if (text.empty()) return {};
    if (text.size() > 1 && TakePrefix(text, "\\")) {
      AppendEscaped(text, out);
    } else {
      out += text[0];
      text.remove_prefix(1);
    }
  }
  return out;
}

void ReadKnownField(std::string_view name, std::string_view value, LogRecord& record) {
  if (IsAmong(name, {"level", "lvl", "severity", "levelname", "level_name", "log.level", "loglevel",
                     "log_level", "severity_text", "detected_level", "@l", "Level", "LogLevel",
                     "PRIORITY"})) {
    OfferSeverity(record, SeverityNamed(value));
  } else if (IsAmong(name, {"service", "service.name", "service_name", "SYSLOG_IDENTIFIER"})) {
    record.service_name = value;
  } else if (IsAmong(name, {"trace_id", "traceId", "traceID", "trace.id", "TraceId"})) {
    record.trace_id = value;
  } else if (IsAmong(name, {"span_id", "spanId", "spanID", "span.id", "SpanId"})) {
    record.span_id = value;
  }
}

std::optional<Instant> ReadJsonEntry(JsonValue object, Calendar* calendar, LogRecord& record) {
  std::optional<std::string_view> message_field, time_field;
  for (const std::string_view name : kMessageFields) {
    const std::optional<JsonValue> member = object.Member(name);
    if (!member || !member->AsString()) continue;
    record.body = member->ToText();
    message_field = name;
    break;
  }
  std::optional<Instant> time;
  // A date goes before a bare number, which may be a duration.
  for (const bool takes_numbers : {false, true}) {
    for (const std::string_view name : kTimeFields) {
      const std::optional<JsonValue> member =
          calendar && !time ? object.Member(name) : std::nullopt;
      if (!member) continue;
      const std::optional<JsonValue> of_mongodb = member->Member("$date");
      const std::string text = of_mongodb.value_or(*member).ToText();
      if (ParseEpoch(text).has_value() != takes_numbers) continue;
      time = calendar->ResolveField(text);
      if (time && !of_mongodb && calendar->IsOnlyTime(text)) time_field = name;
    }
  }
  object.ForEachMember([&](std::string_view name, JsonValue value) {
    // Only the first of a name was taken.
    if (name == message_field) return message_field.reset();
    if (name == time_field) return time_field.reset();
    value.AppendJson(record.attributes.Key(name));
    if (value.kind() == JsonValue::Kind::kObject) {
      // The Elastic Common Schema nests these.
      if (!IsAmong(name, {"log", "service", "trace", "span"})) return;
      value.ForEachMember([&](std::string_view inner_name, JsonValue inner) {
        const std::optional<std::string_view> text = inner.AsString();
        if (text) ReadKnownField(std::string(name).append(".").append(inner_name), *text, record);
      });
    } else if (const std::optional<std::string_view> text = value.AsString()) {
      ReadKnownField(name, *text, record);
    } else if (value.kind() == JsonValue::Kind::kNumber) {
      ReadKnownField(name, value.ToText(), record);
    }
  });
  return time;
}

bool IsLogfmt(std::string_view line) {
  int pairs = 0;
  return ForEachPair(line, false, [&](auto&&...) { ++pairs; }) && pairs >= 2;
}

std::optional<Instant> ReadLogfmt(std::string_view line, Calendar* calendar, LogRecord& record) {
  std::optional<Instant> time;
  ForEachPair(line, true, [&](std::string_view key, const std::string& value) {
    const bool may_be_time =
        calendar != nullptr && !time && std::ranges::count(kTimeFields, key) > 0;
    if (may_be_time && (time = calendar->ResolveField(value)) && calendar->IsOnlyTime(value))
      return;
    record.attributes.Text(key, value);
    ReadKnownField(key, value, record);
  });
  return time;
}

}  // namespace columnar::ingest
