#include "ingest/database/series_reader.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "ingest/database/table.h"
#include "ingest/records/json_reader.h"
#include "ingest/records/limits.h"

namespace columnar::ingest {
namespace {

// Roughly what each takes while the response is built.
constexpr size_t kReadSampleBytes = 32;
constexpr size_t kReadLabelBytes = 96;

bool MatchesAll(const ReadQuery& query, const StoredSeries& series) {
  return std::ranges::all_of(query.matchers, [&](const LabelMatcher& matcher) {
    const auto label =
        std::ranges::find(series.labels, matcher.name,
                          [](const auto& pair) -> const std::string& { return pair.first; });
    return matcher.Matches(label != series.labels.end() ? std::string_view(label->second) : "");
  });
}

// The database narrows the series by equality. Patterns are RE2's, so they are matched here.
std::pair<std::string, Parameters> SelectCandidates(const std::string& schema,
                                                    const ReadQuery& query) {
  std::string statement =
      "SELECT id, name, labels::text FROM " + schema + ".otel_series WHERE labels @> $1";
  Parameters parameters(1);
  JsonObject labels;
  for (const LabelMatcher& matcher : query.matchers) {
    if (matcher.pattern || matcher.is_negated || matcher.value.empty()) continue;
    if (matcher.name != kNameLabel) {
      labels.Text(matcher.name, matcher.value);
    } else if (parameters.size() == 1) {
      statement += " AND name = $2";
      parameters.push_back(matcher.value);
    }
  }
  parameters[0] = labels.Closed();
  return {statement, parameters};
}

}  // namespace

SeriesReader::SeriesReader(Connection& connection)
    : connection_(connection), schema_(Table::OfSignal(connection, Signal::kMetrics).schema()) {
  connection.Execute("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY");
}

void SeriesReader::Spend(size_t bytes) {
  if ((bytes_ += bytes) <= kMostDecodedBytes) return;
  throw Refusal("the query selects more than about " +
                std::to_string(kMostDecodedBytes / kReadSampleBytes / 1'000'000) +
                " million samples: narrow it");
}

std::vector<StoredSeries> SeriesReader::Read(const ReadQuery& query) {
  std::vector<StoredSeries> found;
  std::unordered_map<int64_t, size_t> places;
  ArrayText ids;
  JsonParser parser(kDeepestNesting);
  const auto [statement, parameters] = SelectCandidates(schema_, query);
  connection_.ForEachRow(statement, parameters, [&](const Result& row) {
    StoredSeries series;
    series.labels.emplace_back(kNameLabel, row.Bytes(0, 1));
    parser.Parse(row.Bytes(0, 2)).ForEachMember([&](std::string_view name, JsonValue value) {
      series.labels.emplace_back(name, value.ToText());
    });
    if (!MatchesAll(query, series)) return;
    Spend(series.labels.size() * kReadLabelBytes + 2 * row.Bytes(0, 2).size());
    ids.Add(row.BigInt(0, 0));
    places[row.BigInt(0, 0)] = found.size();
    found.push_back(std::move(series));
  });
  if (found.empty()) return found;

  connection_.ForEachRow(
      "SELECT series_id, time, value FROM " + schema_ +
          ".otel_samples WHERE series_id = ANY ($1) "
          "AND time BETWEEN $2 AND $3 AND value IS NOT NULL",
      {ids.Closed(), TimeText(query.first_micros), TimeText(query.last_micros)},
      [&](const Result& row) {
        Spend(kReadSampleBytes);
        found[places.at(row.BigInt(0, 0))].samples.push_back(
            {row.BigInt(0, 1) + kPostgresEpochMicros, std::bit_cast<double>(row.BigInt(0, 2))});
      });
  return found;
}

}  // namespace columnar::ingest
