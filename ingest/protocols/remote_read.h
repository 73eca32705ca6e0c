#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

// Prometheus's remote read, with responses of the type SAMPLES.
namespace columnar::ingest {

struct LabelMatcher {
  // A label that a series lacks has the empty value.
  bool Matches(std::string_view label_value) const;

  std::string name;
  std::string value;
  std::shared_ptr<const re2::RE2> pattern;  // Without one, the value must be equal.
  bool is_negated = false;
};

struct ReadQuery {
  int64_t first_micros = 0;
  int64_t last_micros = 0;
  std::vector<LabelMatcher> matchers;
};

struct StoredSeries {
  struct Sample {
    int64_t unix_micros;
    double value;
  };

  std::vector<std::pair<std::string, std::string>> labels;
  std::vector<Sample> samples;
};

std::vector<ReadQuery> DecodeReadRequest(std::string_view protobuf);

// Adds the next query's result to a ReadResponse, sorted and with one sample for a millisecond.
void AppendReadResult(std::string& response, std::vector<StoredSeries> found);

}  // namespace columnar::ingest
