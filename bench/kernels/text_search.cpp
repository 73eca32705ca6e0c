#include <benchmark/benchmark.h>

#include <random>

#include "base/error.h"
#include "base/memory_stream.h"
#include "text/matcher.h"
#include "text/part/part_builder.h"
#include "text/search/token_search.h"

namespace columnar {
namespace {

// Access log lines, each with an id of its own.
const Column& AccessLogLines() {
  static const Column lines = [] {
    std::mt19937_64 random(1);
    Column column;
    column.Reset(ValueKind::kBytes);
    while (column.rows < 100'000) {
      const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
      column.AppendBytes(Format(
          "10.4.0.%u \"%s /api/%s HTTP/1.1\" %u %u \"Mozilla/5.0 (X11; Linux)\" request=%08x%08x",
          below(256), below(2) == 0 ? "GET" : "POST",
          std::array{"cart", "checkout", "products"}[below(3)], below(100) == 0 ? 500 : 200,
          below(50000), below(UINT32_MAX), below(UINT32_MAX)));
    }
    return column;
  }();
  return lines;
}

std::shared_ptr<MemoryStream> IndexAccessLog() {
  auto stream = std::make_shared<MemoryStream>();
  PartBuilder builder({Analysis()}, *stream, 0);
  builder.Append(AccessLogLines());
  builder.Finish();
  return stream;
}

void CountAccessLog(benchmark::State& state) {
  state.SetItemsProcessed(state.iterations() * AccessLogLines().rows);
  state.SetBytesProcessed(state.iterations() * AccessLogLines().bytes.size());
}

void Tokenize(benchmark::State& state, Parser parser) {
  const Column& lines = AccessLogLines();
  Tokenizer tokenizer{Analysis(parser)};
  while (state.KeepRunning()) {
    for (uint32_t row = 0; row < lines.rows; ++row) {
      benchmark::DoNotOptimize(tokenizer.Tokenize(lines.BytesAt(row)));
    }
  }
  CountAccessLog(state);
}
BENCHMARK_CAPTURE(Tokenize, log, Parser::kLog);
BENCHMARK_CAPTURE(Tokenize, unicode, Parser::kUnicode);

void MatchWithoutIndex(benchmark::State& state, MatchKind kind, const char* query) {
  const Column& lines = AccessLogLines();
  Matcher matcher({kind, Analysis(), query});
  while (state.KeepRunning()) {
    for (uint32_t row = 0; row < lines.rows; ++row) {
      benchmark::DoNotOptimize(matcher.Matches(lines.BytesAt(row)));
    }
  }
  CountAccessLog(state);
}
BENCHMARK_CAPTURE(MatchWithoutIndex, absent, MatchKind::kAny, "timeout refused");
BENCHMARK_CAPTURE(MatchWithoutIndex, phrase, MatchKind::kPhrase, "POST /api/checkout");

void BuildIndexPart(benchmark::State& state) {
  AccessLogLines();
  while (state.KeepRunning()) benchmark::DoNotOptimize(IndexAccessLog());
  CountAccessLog(state);
}
BENCHMARK(BuildIndexPart);

void IntersectPostings(benchmark::State& state, MatchKind kind, const char* query) {
  static PartReader part(IndexAccessLog(), 0);
  TokenSearch search(CompileQuery({kind, Analysis(), query}));
  while (state.KeepRunning()) {
    for (uint32_t run = 0; run < part.runs(); ++run) {
      benchmark::DoNotOptimize(search.Find(part.Run(run)));
    }
  }
  CountAccessLog(state);
}
BENCHMARK_CAPTURE(IntersectPostings, rare_with_common, MatchKind::kAll, "500 post http");
BENCHMARK_CAPTURE(IntersectPostings, common_with_common, MatchKind::kAll, "post checkout 200");
BENCHMARK_CAPTURE(IntersectPostings, rare_phrase, MatchKind::kPhrase, "checkout HTTP/1.1 500");
BENCHMARK_CAPTURE(IntersectPostings, common_phrase, MatchKind::kPhrase, "POST /api/checkout");

}  // namespace
}  // namespace columnar
