// Sketches and histograms. They travel between lanes as they are stored.

#include <memory_resource>

#include "engine/aggregates/accumulating_function.h"
#include "engine/aggregates/own_functions.h"
#include "summary/distinct_sketch.h"
#include "summary/histogram_buckets.h"
#include "summary/percentile_sketch.h"
#include "summary/series_samples.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

// Counts as Buffers do.
class CountedMemory final : public StateMemory {
 public:
  size_t bytes() const { return bytes_; }

 private:
  void* do_allocate(size_t bytes, size_t alignment) override {
    const size_t size = bytes + alignment + sizeof(void*);
    void* block = ResizeCounted(nullptr, 0, size);
    bytes_ += size;
    void* start = static_cast<void**>(block) + 1;
    size_t room = bytes + alignment;
    static_cast<void**>(std::align(alignment, bytes, start, room))[-1] = block;
    return start;
  }
  void do_deallocate(void* start, size_t bytes, size_t alignment) override {
    const size_t size = bytes + alignment + sizeof(void*);
    FreeCounted(static_cast<void**>(start)[-1], size);
    bytes_ -= size;
  }
  bool do_is_equal(const StateMemory& other) const noexcept override { return this == &other; }

  size_t bytes_ = 0;
};

template <typename State>
class SummaryAccumulator : public Accumulator {
 public:
  void Grow(uint32_t groups) final {
    while (states_.size() < groups) states_.push_back({});
  }

  void Export(GroupId first, uint32_t count, std::span<Column> out) final {
    out[0].Reset(ValueKind::kBytes);
    for (GroupId group = first; group < first + count; ++group)
      AppendPacked(states_[group], out[0]);
  }

  void Merge(std::span<const Column> in, const GroupedRows& rows) final { AddPacked(in[0], rows); }

  size_t MemoryBytes() const final { return states_.size() * sizeof(State) + counted_.bytes(); }

  void Clear() final {
    states_.clear();
    memory_.release();
  }

 protected:
  // Calls add(state, row) for the rows at which `column` is not NULL.
  void ForEachPresent(const Column& column, const GroupedRows& grouped, auto&& add) {
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      State& state = states_[group];
      for (const uint16_t row : rows) {
        if (!column.IsNull(row)) add(state, row);
      }
    });
  }

  void AddPacked(const Column& packed, const GroupedRows& rows) {
    ForEachPresent(packed, rows, [&](State& state, uint16_t row) {
      if (state.IsEmpty()) {
        state = UnpackState<State>(packed.BytesAt(row), memory_);
      } else {
        std::pmr::monotonic_buffer_resource scratch;
        state.Merge(UnpackState<State>(packed.BytesAt(row), scratch), memory_);
      }
    });
  }

  void AppendPacked(State state, Column& out) {
    if (state.IsEmpty()) return out.AppendNull();
    Buffer<char> packed;
    PackState(state, packed);
    CheckRoomFor(out, packed.size());
    out.AppendBytes(ViewOf(packed));
  }

  std::span<const State> States(GroupId first, uint32_t count) const {
    return std::span(states_).subspan(first, count);
  }
  StateMemory& memory() { return memory_; }

 private:
  CountedMemory counted_;
  std::pmr::unsynchronized_pool_resource memory_{
      {.max_blocks_per_chunk = 64, .largest_required_pool_block = 1024}, &counted_};
  Buffer<State> states_;
};

class ApproximateDistinct final : public SummaryAccumulator<DistinctSketch> {
 public:
  explicit ApproximateDistinct(ValueHasher hasher) : hasher_(hasher) {}

  void Add(Batch& batch, std::span<const InputId> arguments, const GroupedRows& rows) override {
    const Column& values = batch.Read(arguments[0]);
    if (hasher_.takes_sketches) return AddPacked(values, rows);
    const bool by_entry = values.IsDictionary() && values.entries() < rows.rows.size();
    hashes_.resize(by_entry ? values.entries() : 0);
    for (uint32_t entry = 0; entry < hashes_.size(); ++entry)
      hashes_[entry] = HashOf(values, entry);
    ForEachPresent(values, rows, [&](DistinctSketch& sketch, uint16_t row) {
      const uint32_t entry = values.EntryOf(row);
      sketch.Add(by_entry ? hashes_[entry] : HashOf(values, entry), memory());
    });
  }

  void Finish(GroupId first, uint32_t count, unsigned result, Column& out) override {
    for (const DistinctSketch& sketch : States(first, count)) {
      result == kDistinctCount ? out.AppendInteger(sketch.Count()) : AppendPacked(sketch, out);
    }
  }

 private:
  uint64_t HashOf(const Column& values, uint32_t entry) const {
    if (hasher_.of_bytes != nullptr)
      return ScrambleBits(hasher_.of_bytes(values.BytesOfEntry(entry)));
    const int64_t value = values.integers[entry];
    return ScrambleBits(hasher_.of_integer != nullptr ? hasher_.of_integer(value) : value);
  }

  ValueHasher hasher_;
  Buffer<uint64_t> hashes_;
};

class ApproximatePercentiles final : public SummaryAccumulator<PercentileSketch> {
 public:
  explicit ApproximatePercentiles(std::vector<Percentile> wanted) : wanted_(std::move(wanted)) {}

  void Add(Batch& batch, std::span<const InputId> arguments, const GroupedRows& rows) override {
    const Column& values = batch.Read(arguments[0]);
    if (IsBytes(values.kind)) return AddPacked(values, rows);
    ForEachPresent(values, rows, [&](PercentileSketch& sketch, uint16_t row) {
      sketch.Add(values.FloatAt(row), memory());
    });
  }

  void Finish(GroupId first, uint32_t count, unsigned result, Column& out) override {
    for (const PercentileSketch& sketch : States(first, count)) {
      if (result == 0 || sketch.IsEmpty()) {
        AppendPacked(sketch, out);
      } else {
        RequireFraction(wanted_[result - 1].fraction);
        out.AppendFloat(sketch.ValueAt(wanted_[result - 1].fraction));
      }
    }
  }

 private:
  std::vector<Percentile> wanted_;
};

class HistogramQuantile final : public SummaryAccumulator<HistogramBuckets> {
 public:
  void Add(Batch& batch, std::span<const InputId> arguments, const GroupedRows& rows) override {
    const Column& fractions = batch.Read(arguments[0]);
    const Column& bounds = batch.Read(arguments[1]);
    const Column& counts = batch.Read(arguments[2]);
    ForEachPresent(counts, rows, [&](HistogramBuckets& buckets, uint16_t row) {
      if (fractions.IsNull(row) || bounds.IsNull(row)) return;
      buckets.Add(fractions.FloatAt(row), bounds.FloatAt(row), counts.FloatAt(row), memory());
    });
  }

  void Finish(GroupId first, uint32_t count, unsigned /*result*/, Column& out) override {
    for (const HistogramBuckets& buckets : States(first, count)) {
      buckets.IsEmpty() ? out.AppendNull() : out.AppendFloat(buckets.Quantile());
    }
  }
};

template <typename State>
class MergedStates final : public SummaryAccumulator<State> {
 public:
  void Add(Batch& batch, std::span<const InputId> arguments, const GroupedRows& rows) override {
    this->AddPacked(batch.Read(arguments[0]), rows);
  }

  void Finish(GroupId first, uint32_t count, unsigned /*result*/, Column& out) override {
    for (const State& state : this->States(first, count)) this->AppendPacked(state, out);
  }
};

template <typename Summary, typename... Parameters>
AggregateFunctionPtr MakeSummary(std::vector<ValueKind> results, Parameters... parameters) {
  return std::make_shared<AccumulatingFunction>(
      std::vector{ValueKind::kBytes}, std::move(results),
      [=](const ValueSpace&) { return std::make_unique<Summary>(parameters...); });
}

}  // namespace

AggregateFunctionPtr MakeApproximateDistinct(ValueHasher hasher) {
  return MakeSummary<ApproximateDistinct>({ValueKind::kInteger, ValueKind::kBytes}, hasher);
}

AggregateFunctionPtr MakeApproximatePercentiles(std::vector<Percentile> wanted) {
  std::vector results(wanted.size() + 1, ValueKind::kFloat64);
  results[0] = ValueKind::kBytes;
  return MakeSummary<ApproximatePercentiles>(std::move(results), std::move(wanted));
}

AggregateFunctionPtr MakeStateMerger(PackedKind kind) {
  switch (kind) {
    case PackedKind::kDistinctSketch:
      return MakeSummary<MergedStates<DistinctSketch>>({ValueKind::kBytes});
    case PackedKind::kPercentileAtFraction:
      return MakeSummary<MergedStates<PercentileAtFraction>>({ValueKind::kBytes});
    case PackedKind::kPercentileSketch:
      return MakeSummary<MergedStates<PercentileSketch>>({ValueKind::kBytes});
    default:
      COLUMNAR_ASSERT(kind == PackedKind::kCounterSamples);
      return MakeSummary<MergedStates<SeriesSamples>>({ValueKind::kBytes});
  }
}

AggregateFunctionPtr MakeHistogramQuantile() {
  return MakeSummary<HistogramQuantile>({ValueKind::kFloat64});
}

}  // namespace columnar
