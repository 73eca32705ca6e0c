// The executor's kernels on one block. The argument is the simd::Level.

#include <benchmark/benchmark.h>

#include <array>

#include "engine/aggregates/number_states.h"
#include "engine/aggregates/state_aggregate.h"
#include "segment/segment_spec.h"
#include "unit/column_batch.h"
#include "unit/random_columns.h"
#include "vector/kernels/arithmetic.h"
#include "vector/kernels/compare.h"
#include "vector/kernels/leaves.h"
#include "vector/kernels/like.h"
#include "vector/kernels/row_function.h"
#include "vector/ranking.h"

namespace columnar {
namespace {

enum SampleInput : InputId { kDurations, kSensors, kServices, kLines, kSortedTags };

test::ColumnBatch SampleBatch() {
  test::Random random(1);
  std::vector<Column> columns(kSortedTags + 1);
  columns[kSensors].Reset(ValueKind::kFloat32);
  columns[kServices].Reset(ValueKind::kBytes);
  columns[kLines].Reset(ValueKind::kBytes);
  Buffer<uint16_t> services;
  for (uint32_t row = 0; row < kBlockRows; ++row) {
    columns[kDurations].AppendInteger(static_cast<int64_t>(random() % 1000));
    columns[kSensors].AppendFloat(static_cast<double>(1 + random() % 1000) / 4);
    columns[kLines].AppendBytes(test::RandomLogLine(random));
    columns[kSortedTags].AppendInteger(row / 3000);
    services.push_back(random() % 12);
  }
  for (int service = 0; service < 12; ++service) {
    columns[kServices].AppendBytes("service " + std::to_string(service));
  }
  SpreadEntries(services, columns[kServices]);
  return test::ColumnBatch(std::move(columns));
}

// Times `work(batch, rows)` with every row selected.
template <typename Work>
void TimeOnBlock(benchmark::State& state, Work work) {
  simd::CapLevel(static_cast<simd::Level>(state.range(0)));
  test::ColumnBatch batch = SampleBatch();
  Selection rows;
  while (state.KeepRunning()) {
    SelectAll(kBlockRows, rows);
    work(batch, rows);
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * kBlockRows);
  state.SetLabel(simd::LevelInUse());
  simd::CapLevel(simd::Level::kAvx512);
}

void TimePredicate(benchmark::State& state, const PredicatePtr& test) {
  TimeOnBlock(state, [&](Batch& batch, Selection& rows) { test->Select(batch, true, rows); });
}

void CompareIntegers(benchmark::State& state) {
  Column limit;
  limit.AppendInteger(950);
  TimePredicate(state,
                MakeConstantComparison(MakeColumnInput(kDurations), Comparison::kGreater, limit));
}

void CompareDictionary(benchmark::State& state) {
  Column name;
  name.Reset(ValueKind::kBytes);
  name.AppendBytes("service 7");
  TimePredicate(state,
                MakeConstantComparison(MakeColumnInput(kServices), Comparison::kEqual, name));
}

void LikeSubstring(benchmark::State& state) {
  if (const std::optional<LikePattern> pattern = LikePattern::Containing("paid 77")) {
    TimePredicate(state, MakeLike(MakeColumnInput(kLines), *pattern));
  }
}

void MultiplyIntegers(benchmark::State& state) {
  std::vector<ExpressionPtr> factors;
  factors.push_back(MakeColumnInput(kDurations));
  factors.push_back(MakeColumnInput(kSortedTags));
  const ExpressionPtr product =
      MakeCall(Operands(std::move(factors)),
               FunctionCaller(ValueKind::kInteger, MakeRowFunction<arithmetic::Multiply<int64_t>>(),
                              nullptr));
  TimeOnBlock(state, [&](Batch& batch, Selection& rows) { product->Evaluate(batch, rows); });
}

template <SampleInput kKey, ValueKind kKind>
void AverageByGroup(benchmark::State& state) {
  Grouper grouper;
  KeyTable table({kKind});
  StateAccumulator<WidenedMean> means({});
  means.Grow(kBlockRows);
  TimeOnBlock(state, [&](Batch& batch, Selection& rows) {
    const GroupedRows grouped = grouper.Group(std::array{&batch.Read(kKey)}, rows, table);
    means.Add(batch, std::array<InputId, 1>{kSensors}, grouped);
  });
}

void FindTopTen(benchmark::State& state) {
  const Ranking ranking(ValueKind::kInteger, true, false);
  RankCutoff cutoff(10);
  Buffer<int64_t> ranks;
  TimeOnBlock(state, [&](Batch& batch, Selection& rows) {
    ranking.Rank(batch.Read(kDurations), rows, ranks);
    cutoff.Offer(ranks, rows);
  });
}

constexpr int kBestLevel = static_cast<int>(simd::Level::kAvx512);

BENCHMARK(CompareIntegers)->DenseRange(0, kBestLevel);
BENCHMARK(CompareDictionary)->DenseRange(0, kBestLevel);
BENCHMARK(LikeSubstring)->DenseRange(0, kBestLevel);
BENCHMARK(AverageByGroup<kSortedTags, ValueKind::kInteger>)->DenseRange(0, kBestLevel);
BENCHMARK(AverageByGroup<kServices, ValueKind::kBytes>)->Arg(kBestLevel);
BENCHMARK(AverageByGroup<kLines, ValueKind::kBytes>)->Arg(kBestLevel);
BENCHMARK(MultiplyIntegers)->Arg(kBestLevel);
BENCHMARK(FindTopTen)->Arg(kBestLevel);

}  // namespace
}  // namespace columnar
