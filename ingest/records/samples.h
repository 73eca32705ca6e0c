#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ingest/records/copy_rows.h"

namespace columnar::ingest {

inline constexpr std::string_view kNameLabel = "__name__";
// The NaN by which Prometheus says that a series has ended.
inline constexpr uint64_t kStaleMarkerBits = 0x7ff0000000000002;

// In place of an id. Its samples get a NULL, so that their table refuses them in turn.
inline constexpr int64_t kRefusedSeries = INT64_MIN;

struct Label {
  std::string_view name;
  std::string_view value;
};

// XXH3-128 of a series' labels. It is stored, so it must never change.
struct Fingerprint {
  bool operator==(const Fingerprint&) const = default;
  auto operator<=>(const Fingerprint& other) const {
    return std::tie(high, low) <=> std::tie(other.high, other.low);
  }

  uint64_t high = 0;
  uint64_t low = 0;
};

struct SeriesDescription {
  std::string_view name;
  std::string labels;  // As JSON, without the name.
  std::string_view type;
  std::string_view unit;
};

// Samples whose series have no ids yet. Nearly all series are known to the database, so nothing
// but the fingerprint is worked out for them here.
class Samples {
 public:
  // Starts the series of the next samples. Sorts the labels, and leaves out those with no value.
  // Throws BadRecord if they have no name or a duplicate.
  void BeginSeries(std::span<Label> labels, std::string_view type = {}, std::string_view unit = {});
  void Add(int64_t unix_micros, double value);

  size_t size() const { return samples_.size(); }
  size_t bytes() const;
  size_t series_count() const { return series_.size(); }
  Fingerprint fingerprint(size_t series) const { return series_[series].fingerprint; }
  SeriesDescription Describe(size_t series) const;

  // Takes an id for each series.
  CopyRows ToRows(std::span<const int64_t> series_ids) const;

 private:
  struct Series {
    Fingerprint fingerprint;
    size_t text_start;
  };
  struct Sample {
    size_t series;
    int64_t unix_micros;
    double value;
  };

  // For each series: type, unit, and its labels' names and values, each ended by a zero byte.
  std::string text_;
  std::vector<Series> series_;
  std::vector<Sample> samples_;
};

Columns SampleColumns();

}  // namespace columnar::ingest
