#include "ingest/records/samples.h"

#include <xxhash.h>

#include <algorithm>

#include "ingest/records/ascii.h"
#include "ingest/records/refusal.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

constexpr size_t kLongestMetricName = 500;  // Escaped, it still fits in a btree.
constexpr size_t kSampleRowBytes = 46;

void CheckLabels(std::span<const Label> sorted) {
  std::string_view name;
  for (size_t i = 0; i < sorted.size(); ++i) {
    if (sorted[i].name.empty()) throw BadRecord("a label has no name");
    if (i > 0 && sorted[i].name == sorted[i - 1].name) {
      throw BadRecord("a series has the label " + Quoted(sorted[i].name) + " twice");
    }
    if (sorted[i].name == kNameLabel) name = sorted[i].value;
  }
  if (name.empty()) throw BadRecord("a series has no metric name");
  if (name.size() > kLongestMetricName) {
    throw BadRecord("the metric name " + Quoted(name) + " is longer than " +
                    std::to_string(kLongestMetricName) + " bytes");
  }
}

}  // namespace

void Samples::BeginSeries(std::span<Label> labels, std::string_view type, std::string_view unit) {
  CheckDecodedSize(bytes());
  if (!std::ranges::is_sorted(labels, {}, &Label::name))
    std::ranges::sort(labels, {}, &Label::name);
  CheckLabels(labels);
  const auto append = [&](std::string_view text) {
    AppendVisible(text_, text);
    text_ += '\0';
  };
  const size_t start = text_.size();
  append(type);
  append(unit);
  const size_t labels_start = text_.size();
  for (const Label& label : labels) {
    if (label.value.empty()) continue;
    append(label.name);
    append(label.value);
  }
  const XXH128_hash_t hash = XXH3_128bits(&text_[labels_start], text_.size() - labels_start);
  series_.push_back({{hash.high64, hash.low64}, start});
}

void Samples::Add(int64_t unix_micros, double value) {
  CheckDecodedSize(bytes());
  samples_.push_back({series_.size() - 1, unix_micros, value});
}

size_t Samples::bytes() const {
  return text_.size() + series_.size() * sizeof(Series) +
         samples_.size() * (sizeof(Sample) + kSampleRowBytes);
}

SeriesDescription Samples::Describe(size_t series) const {
  const size_t end = series + 1 < series_.size() ? series_[series + 1].text_start : text_.size();
  auto text = std::string_view(text_).substr(0, end).substr(series_[series].text_start);
  SeriesDescription description;
  description.type = TakeUntil(text, '\0');
  description.unit = TakeUntil(text, '\0');
  JsonObject labels;
  while (!text.empty()) {
    const std::string_view name = TakeUntil(text, '\0');
    const std::string_view value = TakeUntil(text, '\0');
    if (name == kNameLabel) {
      description.name = value;
    } else {
      labels.Text(name, value);
    }
  }
  description.labels = labels.Closed();
  return description;
}

CopyRows Samples::ToRows(std::span<const int64_t> series_ids) const {
  CopyRows rows;
  for (const Sample& sample : samples_) {
    const int64_t id = series_ids[sample.series];
    rows.BeginRow(SampleColumns().size()).Time(sample.unix_micros);
    (id == kRefusedSeries ? rows.Null() : rows.BigInt(id)).Double(sample.value);
  }
  return rows;
}

Columns SampleColumns() {
  static constexpr ColumnDefinition kColumns[] = {
      {"time", "timestamptz"}, {"series_id", "int8"}, {"value", "float8"}};
  return kColumns;
}

}  // namespace columnar::ingest
