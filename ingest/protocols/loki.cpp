#include "ingest/protocols/loki.h"

#include <algorithm>

#include "ingest/formats/entry_reader.h"
#include "ingest/formats/fields.h"
#include "ingest/formats/severity.h"
#include "ingest/protocols/protobuf.h"
#include "ingest/records/ascii.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

class LokiStream {
 public:
  LokiStream(Instant now, EntryReader& reader, Batch& batch)
      : now_(now), reader_(reader), batch_(batch) {}

  void AddLabel(std::string_view name, std::string_view value) {
    origin_.resource_attributes.Text(name, value);
    ReadKnownField(name, value, labelled_);
    // Where Loki looks for a service's name, in its order.
    static constexpr std::string_view kServiceLabels[] = {
        "service_name", "service", "app", "application", "name", "container", "component", "job"};
    const auto rank = std::ranges::find(kServiceLabels, name) - kServiceLabels;
    if (rank < std::min(service_rank_, std::ssize(kServiceLabels))) {
      service_rank_ = rank;
      origin_.service_name = value;
    }
    if (name == "instance") origin_.service_instance_id = value;
  }

  // {app="shop", level="info"}
  void AddLabels(std::string_view text) {
    std::string_view rest = Trimmed(text);
    bool is_valid = TakePrefix(rest, "{");
    while (is_valid && (rest = Trimmed(rest)) != "}") {
      const std::optional<std::string> name =
          rest.starts_with('"') ? TakeQuoted(rest)
                                : std::string(Trimmed(rest.substr(0, rest.find('='))));
      TakeUntil(rest, '=');
      const std::optional<std::string> value = TakeQuoted(rest = Trimmed(rest));
      is_valid = name && value;
      if (name && value) AddLabel(*name, *value);
      TakePrefix(rest = Trimmed(rest), ",");
    }
    if (!is_valid) throw BadRecord("invalid labels " + Quoted(text));
  }

  void BeginEntry() { record_.Reset(origin_); }

  void AddMetadata(std::string_view name, std::string_view value) {
    record_.attributes.Text(name, value);
    ReadKnownField(name, value, record_);
  }

  void FinishEntry(Instant time, std::string_view line) {
    record_.time = time.micros == 0 && time.nanos == 0 ? now_ : time;
    record_.body = line;
    OfferSeverity(record_, labelled_.severity_number);
    // The line stays as it is, but may tell its level and its trace.
    of_line_.Reset({});
    EntryReader::Read(line, reader_.ShapeOf(line), nullptr, of_line_);
    OfferSeverity(record_, of_line_.severity_number);
    if (record_.trace_id.empty()) record_.trace_id = of_line_.trace_id;
    if (record_.span_id.empty()) record_.span_id = of_line_.span_id;
    AppendLogRow(batch_.rows, origin_, record_);
  }

 private:
  Instant now_;
  EntryReader& reader_;
  Batch& batch_;
  Origin origin_;
  ptrdiff_t service_rank_ = PTRDIFF_MAX;
  LogRecord labelled_, of_line_, record_;
};

Instant ProtobufTime(std::string_view timestamp) {
  const auto seconds = static_cast<int64_t>(NumberOf(timestamp, Varint(1)));
  const uint64_t nanos = NumberOf(timestamp, Varint(2));
  if (seconds < kEarliestMicros / kMicrosInSecond || seconds > kLatestMicros / kMicrosInSecond ||
      nanos >= 1'000'000'000) {
    throw BadRecord("an entry's time is not in the years 1 to 9999");
  }
  Instant time = Instant::FromNanos(nanos);
  time.micros += seconds * kMicrosInSecond;
  return time;
}

// ["1772366400000000000", "a line", {"name": "value"}]
void AddJsonEntry(JsonValue entry, LokiStream& stream) {
  std::optional<uint64_t> nanos;
  std::optional<std::string> line;
  int place = 0;
  stream.BeginEntry();
  entry.ForEachElement([&](JsonValue part) {
    if (place == 0) nanos = ParseNumber<uint64_t>(part.ToText());
    if (place == 1) line = part.ToText();
    if (place++ < 2 || part.kind() == JsonValue::Kind::kNull) return;
    part.ForEachMember(
        [&](auto name, JsonValue value) { stream.AddMetadata(name, value.ToText()); });
  });
  if (!nanos || !line) throw BadRecord("an entry is not a time in nanoseconds and a line");
  stream.FinishEntry(Instant::FromNanos(*nanos), *line);
}

}  // namespace

void DecodeLokiProtobuf(std::string_view protobuf, Instant now, Batch& batch) {
  EntryReader reader(Format::kAuto, {});
  ForEachField(protobuf, 1, [&](std::string_view message) {
    LokiStream stream(now, reader, batch);
    Rejections of_labels;
    of_labels.Guard([&] { stream.AddLabels(BytesOf(message, 1)); });
    ForEachField(message, 2, [&](std::string_view entry) {
      if (of_labels.count > 0) return batch.rejections.Add(of_labels.first_reason);
      stream.BeginEntry();
      ForEachField(entry, 3, [&](std::string_view pair) {
        stream.AddMetadata(BytesOf(pair, 1), BytesOf(pair, 2));
      });
      batch.rejections.Guard(
          [&] { stream.FinishEntry(ProtobufTime(BytesOf(entry, 1)), BytesOf(entry, 2)); });
    });
  });
}

void DecodeLokiJson(std::string_view json, Instant now, Batch& batch) {
  EntryReader reader(Format::kAuto, {});
  JsonParser parser(kDeepestNesting);
  const std::optional<JsonValue> streams = parser.Parse(json).Member("streams");
  if (!streams) throw Refusal("the body has no \"streams\"");
  streams->ForEachElement([&](JsonValue object) {
    batch.rejections.Guard([&] {
      LokiStream stream(now, reader, batch);
      const std::optional<JsonValue> labels = object.Member("stream");
      const std::optional<JsonValue> entries = object.Member("values");
      if (!entries) throw BadRecord("a stream has no \"values\"");
      if (labels) {
        labels->ForEachMember(
            [&](auto name, JsonValue value) { stream.AddLabel(name, value.ToText()); });
      }
      entries->ForEachElement(
          [&](JsonValue entry) { batch.rejections.Guard([&] { AddJsonEntry(entry, stream); }); });
    });
  });
}

}  // namespace columnar::ingest
