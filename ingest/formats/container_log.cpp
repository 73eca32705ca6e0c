#include "ingest/formats/container_log.h"

#include "ingest/formats/calendar.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {
namespace {

std::optional<Instant> RuntimeTime(std::string_view text) {
  const std::optional<WrittenTime> time = FindTime(text, "", 1);
  if (!time || time->layout != WrittenTime::Layout::kYearFirst || !time->utc_offset) return {};
  return Calendar({}, {}).Resolve(*time);
}

std::optional<ContainerLine> ParseDockerLine(JsonValue object) {
  ContainerLine line;
  bool has_other_fields = false;
  object.ForEachMember([&](std::string_view name, JsonValue value) {
    if (name == "attrs") value.AppendJson(line.labels);
    has_other_fields |=
        name != "attrs" && !(IsAmong(name, {"log", "stream", "time"}) && value.AsString());
  });
  const std::optional<Instant> time = RuntimeTime(object.StringMember("time"));
  line.stream = object.StringMember("stream");
  if (!time || has_other_fields || line.stream.empty()) return {};
  line.time = *time;
  line.text = object.StringMember("log");
  line.is_partial = !line.text.ends_with('\n');
  if (!line.is_partial) line.text.pop_back();
  if (!line.is_partial && line.text.ends_with('\r')) line.text.pop_back();
  return line;
}

}  // namespace

std::optional<ContainerLine> ContainerLine::Parse(std::string_view line, JsonParser& parser) {
  if (line.starts_with('{')) {
    const auto object =
        line.find(R"("stream")") != line.npos ? parser.TryParse(line) : std::nullopt;
    return object ? ParseDockerLine(*object) : std::nullopt;
  }
  const std::string_view time_text = TakeUntil(line, ' ');
  const std::string_view stream = TakeUntil(line, ' ');
  const std::string_view tag = TakeUntil(line, ' ');
  if (!IsAmong(stream, {"stdout", "stderr"}) || !IsAmong(tag, {"F", "P"})) return {};
  const std::optional<Instant> time = RuntimeTime(time_text);
  if (!time) return {};
  return ContainerLine{*time, std::string(stream), std::string(line), "", tag == "P"};
}

}  // namespace columnar::ingest
