#include <bit>
#include <charconv>
#include <cmath>
#include <optional>

#include "ingest/protocols/otlp.h"
#include "ingest/protocols/otlp_labels.h"
#include "ingest/protocols/protobuf.h"

namespace columnar::ingest {
namespace {

// As Prometheus's own OTLP receiver writes `le` and `quantile`.
std::string BoundText(double bound) {
  if (std::isinf(bound)) return bound > 0 ? "+Inf" : "-Inf";
  char digits[400];
  return {digits,
          std::to_chars(digits, digits + sizeof digits, bound, std::chars_format::fixed).ptr};
}

struct MetricDescription {
  std::string name;
  std::string_view unit;
  std::string_view type;
  LabelMap labels;
};

// Turns one data point into samples. Each method checks the point before it adds any.
class PointWriter {
 public:
  PointWriter(const MetricDescription& metric, std::string_view point, Instant now,
              Samples& samples)
      : metric_(metric), point_(point), samples_(samples), labels_(metric.labels) {
    const uint64_t nanos = NumberOf(point, Fixed64(3));
    micros_ = nanos != 0 ? Instant::FromNanos(nanos).micros : now.micros;
  }

  void Number() {
    ReadLabelsAndFlags(7, 8);
    std::optional<double> value;
    for (Fields fields(point_); fields.Next();) {
      if (fields.key() == Fixed64(4)) value = fields.real();
      if (fields.key() == Fixed64(6)) value = static_cast<double>(fields.signed_number());
    }
    if (!value && !is_stale_) throw BadRecord("a data point has no value");
    Add("", value.value_or(0));
  }

  void Histogram() {
    ReadLabelsAndFlags(9, 10);
    std::vector<uint64_t> counts, bounds;
    for (Fields fields(point_); fields.Next();) {
      if (fields.key() == Delimited(6) || fields.key() == Fixed64(6)) fields.AppendFixed64s(counts);
      if (fields.key() == Delimited(7) || fields.key() == Fixed64(7)) fields.AppendFixed64s(bounds);
    }
    if (is_stale_) counts.resize(bounds.size() + 1);
    if (counts.size() != bounds.size() + 1 && !(counts.empty() && bounds.empty())) {
      throw BadRecord("a histogram does not have one more bucket than bounds");
    }
    uint64_t so_far = 0;
    for (size_t i = 0; i < bounds.size(); ++i) {
      AddBucket(std::bit_cast<double>(bounds[i]), so_far += counts[i]);
    }
    FinishHistogram(11, 12);
  }

  // Bucket i holds the magnitudes from base^i to base^(i + 1), where base = 2^(2^-scale).
  void ExponentialHistogram() {
    ReadLabelsAndFlags(1, 10);
    const int32_t scale = protozero::decode_zigzag32(NumberOf(point_, Varint(6)));
    if (scale < -10 || scale > 20) throw BadRecord("a histogram's scale is not from -10 to 20");
    const auto power = [&](int64_t index) {
      return std::exp2(std::ldexp(static_cast<double>(index), -scale));
    };
    const auto [negative_start, negative] = Buckets(9);
    const auto [positive_start, positive] = Buckets(8);
    uint64_t so_far = 0;
    for (auto i = static_cast<int64_t>(negative.size()); i-- > 0;) {
      AddBucket(-power(negative_start + i), so_far += negative[i]);
    }
    AddBucket(std::bit_cast<double>(NumberOf(point_, Fixed64(14))),
              so_far += NumberOf(point_, Fixed64(7)));
    // The first bucket's lower bound, or a quantile in it would be interpolated from zero.
    if (!positive.empty()) AddBucket(power(positive_start), so_far);
    for (int64_t i = 0; i < std::ssize(positive); ++i) {
      AddBucket(power(positive_start + i + 1), so_far += positive[i]);
    }
    FinishHistogram(12, 13);
  }

  void Summary() {
    ReadLabelsAndFlags(7, 8);
    Add("_count", static_cast<double>(NumberOf(point_, Fixed64(4))));
    Add("_sum", std::bit_cast<double>(NumberOf(point_, Fixed64(5))));
    ForEachField(point_, 6, [&](std::string_view quantile) {
      labels_["quantile"] = BoundText(std::bit_cast<double>(NumberOf(quantile, Fixed64(1))));
      Add("", std::bit_cast<double>(NumberOf(quantile, Fixed64(2))));
    });
  }

 private:
  void ReadLabelsAndFlags(uint32_t attributes_field, uint32_t flags_field) {
    constexpr uint64_t kNoRecordedValue = 1;
    SetLabels(labels_, point_, attributes_field);
    is_stale_ = (NumberOf(point_, Varint(flags_field)) & kNoRecordedValue) != 0;
  }

  std::pair<int64_t, std::vector<uint64_t>> Buckets(uint32_t field) const {
    int64_t start = 0;
    std::vector<uint64_t> counts;
    for (Fields fields(BytesOf(point_, field)); fields.Next();) {
      if (fields.key() == Varint(1)) start = fields.zigzag();
      if (fields.key() == Delimited(2) || fields.key() == Varint(2)) fields.AppendVarints(counts);
    }
    return {start, std::move(counts)};
  }

  // Bounds must rise, and the infinite one comes last. The next bucket counts one that is left out.
  void AddBucket(double bound, uint64_t count) {
    if (!(bound > last_bound_) || std::isinf(bound)) return;
    labels_["le"] = BoundText(last_bound_ = bound);
    Add("_bucket", static_cast<double>(count));
  }

  void FinishHistogram(uint32_t min_field, uint32_t max_field) {
    const auto count = static_cast<double>(NumberOf(point_, Fixed64(4)));
    labels_["le"] = BoundText(INFINITY);
    Add("_bucket", count);
    labels_.erase("le");
    Add("_count", count);
    bool has_sum = false;
    for (Fields fields(point_); fields.Next();) {
      has_sum |= fields.key() == Fixed64(5);
      if (fields.key() == Fixed64(5)) Add("_sum", fields.real());
      if (fields.key() == Fixed64(min_field)) Add("_min", fields.real(), "gauge");
      if (fields.key() == Fixed64(max_field)) Add("_max", fields.real(), "gauge");
    }
    if (is_stale_ && !has_sum) Add("_sum", 0);
  }

  void Add(std::string_view suffix, double value, std::string_view own_type = {}) {
    (labels_[std::string(kNameLabel)] = metric_.name) += suffix;
    sorted_.clear();
    for (const auto& [name, text] : labels_) sorted_.push_back({name, text});
    samples_.BeginSeries(sorted_, own_type.empty() ? metric_.type : own_type, metric_.unit);
    samples_.Add(micros_, is_stale_ ? std::bit_cast<double>(kStaleMarkerBits) : value);
  }

  const MetricDescription& metric_;
  std::string_view point_;
  Samples& samples_;
  LabelMap labels_;
  std::vector<Label> sorted_;
  int64_t micros_;
  bool is_stale_ = false;
  double last_bound_ = -INFINITY;
};

struct MetricKind {
  uint32_t field;
  std::string_view type;
  void (PointWriter::*write)();
};

constexpr uint32_t kSumField = 7;
constexpr MetricKind kMetricKinds[] = {{5, "gauge", &PointWriter::Number},
                                       {kSumField, "counter", &PointWriter::Number},
                                       {9, "histogram", &PointWriter::Histogram},
                                       {10, "histogram", &PointWriter::ExponentialHistogram},
                                       {11, "summary", &PointWriter::Summary}};

}  // namespace

void DecodeOtlpMetrics(std::string_view protobuf, Instant now, Batch& batch) {
  size_t label_bytes = 0;  // Of the labels' copies, which even a rejected point costs.
  ForEachOtlpRecord(
      protobuf, batch.rejections, [&](const OtlpScope& scope, std::string_view message) {
        MetricDescription metric{PrometheusMetricName(BytesOf(message, 1)), BytesOf(message, 3), "",
                                 LabelsOfScope(scope)};
        for (const MetricKind& kind : kMetricKinds) {
          const std::string_view data = BytesOf(message, kind.field);
          const bool goes_down = kind.field == kSumField && NumberOf(data, Varint(3)) == 0;
          metric.type = goes_down ? "gauge" : kind.type;
          constexpr uint64_t kDelta = 1;
          if (NumberOf(data, Varint(2)) == kDelta) metric.labels["__temporality__"] = "delta";
          ForEachField(data, 1, [&](std::string_view point) {
            CheckDecodedSize(label_bytes +=
                             scope.resource.size() + scope.scope.size() + metric.name.size());
            batch.rejections.Guard([&] {
              if (metric.name.empty()) throw BadRecord("a metric has no name");
              (PointWriter(metric, point, now, batch.samples).*kind.write)();
            });
          });
        }
      });
}

}  // namespace columnar::ingest
