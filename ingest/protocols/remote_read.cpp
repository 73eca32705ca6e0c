#include "ingest/protocols/remote_read.h"

#include <re2/re2.h>

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <utility>

#include "ingest/protocols/protobuf.h"
#include "ingest/records/instant.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

constexpr size_t kMostMatchers = 200;  // In a request, as each pattern can take a megabyte.

LabelMatcher ReadMatcher(std::string_view message) {
  enum : uint8_t { kEqual, kNotEqual, kMatches, kDoesNotMatch };
  const uint64_t type = NumberOf(message, Varint(1));
  if (type > kDoesNotMatch) throw Refusal("a matcher has an unknown type");
  LabelMatcher matcher{Visible(BytesOf(message, 2)), Visible(BytesOf(message, 3)), nullptr,
                       type == kNotEqual || type == kDoesNotMatch};
  if (type >= kMatches) {
    RE2::Options options(RE2::Quiet);
    options.set_dot_nl(true);
    options.set_max_mem(int64_t{1} << 20);
    matcher.pattern = std::make_shared<RE2>(matcher.value, options);
    if (!matcher.pattern->ok()) throw Refusal("invalid pattern " + Quoted(matcher.value));
  }
  return matcher;
}

int64_t MicrosOf(uint64_t millis) {
  return 1000 *
         std::clamp(static_cast<int64_t>(millis), kEarliestMicros / 1000, kLatestMicros / 1000);
}

void CheckResponseTypes(std::string_view request) {
  constexpr uint64_t kSamples = 0;
  std::vector<uint64_t> accepted;
  for (Fields fields(request); fields.Next();) {
    if (fields.key() == Varint(2) || fields.key() == Delimited(2)) fields.AppendVarints(accepted);
  }
  if (!accepted.empty() && std::ranges::count(accepted, kSamples) == 0) {
    throw Refusal("only the response type SAMPLES is supported");
  }
}

}  // namespace

bool LabelMatcher::Matches(std::string_view label_value) const {
  return is_negated != (pattern ? RE2::FullMatch(label_value, *pattern) : label_value == value);
}

std::vector<ReadQuery> DecodeReadRequest(std::string_view protobuf) {
  CheckResponseTypes(protobuf);
  std::vector<ReadQuery> queries;
  size_t count = 0;
  const auto count_one = [&] {
    if (++count <= kMostMatchers) return;
    throw Refusal("a request has more than " + std::to_string(kMostMatchers) +
                  " queries and matchers");
  };
  ForEachField(protobuf, 1, [&](std::string_view message) {
    count_one();
    ReadQuery& query = queries.emplace_back();
    query.first_micros = MicrosOf(NumberOf(message, Varint(1)));
    query.last_micros = MicrosOf(NumberOf(message, Varint(2))) + 999;
    ForEachField(message, 3, [&](std::string_view matcher) {
      count_one();
      query.matchers.push_back(ReadMatcher(matcher));
    });
  });
  return queries;
}

void AppendReadResult(std::string& response, std::vector<StoredSeries> found) {
  std::erase_if(found, [](const StoredSeries& series) { return series.samples.empty(); });
  for (StoredSeries& series : found) std::sort(series.labels.begin(), series.labels.end());
  std::ranges::sort(found, {}, &StoredSeries::labels);

  std::string result;
  protozero::pbf_writer result_writer(result);
  for (StoredSeries& series : found) {
    protozero::pbf_writer writer(result_writer, 1);
    for (const auto& [name, value] : series.labels) {
      protozero::pbf_writer label(writer, 1);
      label.add_string(1, name);
      label.add_string(2, value);
    }
    std::ranges::stable_sort(series.samples, {}, &StoredSeries::Sample::unix_micros);
    int64_t previous = INT64_MIN;
    for (const auto& [micros, value] : series.samples) {
      const int64_t millis = (micros - kEarliestMicros) / 1000 + kEarliestMicros / 1000;
      // A sender that got no answer has sent its samples again.
      if (std::exchange(previous, millis) == millis) continue;
      protozero::pbf_writer sample(writer, 2);
      sample.add_double(1, value);
      sample.add_int64(2, millis);
    }
    series.samples = {};
  }
  protozero::pbf_writer(response).add_message(1, result);
}

}  // namespace columnar::ingest
