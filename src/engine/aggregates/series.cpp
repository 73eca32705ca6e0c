// Aggregates that need every sample of a series. Only one series at a time need be in memory.

#include <memory_resource>

#include "engine/aggregates/list_accumulator.h"
#include "engine/aggregates/own_functions.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

class SeriesAccumulator : public ListAccumulator {
 public:
  using ListAccumulator::ListAccumulator;

  void Add(Batch& batch, std::span<const InputId> arguments, const GroupedRows& grouped) final {
    const Column& values = batch.Read(arguments[0]);
    const Column& times = batch.Read(arguments[1]);
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      ValueList& list = lists_[group];
      const size_t bytes = rows.size() * sizeof(Sample);
      if (list.open.size() + bytes > list.open.capacity()) MakeRoom(list, bytes);
      char* const start = ByteWriter(list.open).Extend(bytes);
      size_t count = 0;
      for (const uint16_t row : rows) {
        if (values.IsNull(row) || times.IsNull(row)) continue;
        const Sample sample = {times.IntegerAt(row), values.FloatAt(row)};
        std::memcpy(start + count++ * sizeof sample, &sample, sizeof sample);
      }
      list.open.resize(list.open.size() - (rows.size() - count) * sizeof(Sample));
      list.count += count;
    });
  }

  void Finish(GroupId first, uint32_t count, unsigned /*result*/, Column& out) final {
    for (GroupId group = first; group < first + count; ++group) {
      lists_[group].count == 0 ? out.AppendNull() : AppendResult(lists_[group], out);
    }
  }

 protected:
  virtual void AppendResult(const ValueList& list, Column& out) const = 0;

  static void Gather(const ValueList& list, SeriesSamples& samples, StateMemory& memory) {
    auto* next = reinterpret_cast<char*>(samples.Extend(list.count, memory));
    list.ForEachPiece([&](std::string_view piece) { next = std::ranges::copy(piece, next).out; });
  }
};

class CounterIncreases final : public SeriesAccumulator {
 public:
  using SeriesAccumulator::SeriesAccumulator;

 private:
  void AppendResult(const ValueList& list, Column& out) const override {
    std::pmr::monotonic_buffer_resource memory;
    SeriesSamples samples;
    Gather(list, samples, memory);
    const std::optional<double> increase = samples.CounterIncrease();
    increase ? out.AppendFloat(*increase) : out.AppendNull();
  }
};

class RangePoints final : public SeriesAccumulator {
 public:
  RangePoints(const ValueSpace& space, RangeFunction function, RangeSteps steps,
              const PointArrayLayout& layout)
      : SeriesAccumulator(space), function_(function), steps_(steps), layout_(layout) {}

 private:
  void AppendResult(const ValueList& list, Column& out) const override {
    std::pmr::monotonic_buffer_resource memory;
    RangeSamples samples;
    Gather(list, samples.SamplesFor(steps_), memory);
    Buffer<Sample> points;
    samples.Evaluate(function_, points);
    Buffer<char> array;
    layout_.Append(points, array);
    CheckRoomFor(out, array.size());
    out.AppendBytes(ViewOf(array));
  }

  RangeFunction function_;
  RangeSteps steps_;
  PointArrayLayout layout_;
};

}  // namespace

AggregateFunctionPtr MakeCounterIncrease() {
  return MakeListFunction({ValueKind::kFloat64}, [](const ValueSpace& space) {
    return std::make_unique<CounterIncreases>(space);
  });
}

AggregateFunctionPtr MakeRangeFunction(RangeFunction function, RangeSteps steps,
                                       const PointArrayLayout& layout) {
  return MakeListFunction({ValueKind::kBytes}, [=](const ValueSpace& space) {
    return std::make_unique<RangePoints>(space, function, steps, layout);
  });
}

}  // namespace columnar
