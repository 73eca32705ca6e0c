#include "engine/aggregates/functions.h"
#include "engine/rows/gather.h"

namespace columnar {
namespace {

class AnyValueAccumulator final : public Accumulator {
 public:
  explicit AnyValueAccumulator(ValueKind kind) { values_.Reset(kind); }

  void Grow(uint32_t groups) override {
    while (value_of_group_.size() < groups) value_of_group_.push_back(kNoRow);
  }

  void Add(Batch& batch, std::span<const InputId> arguments, const GroupedRows& rows) override {
    if (values_.rows < value_of_group_.size()) Take(batch.Read(arguments[0]), rows);
  }
  void Merge(std::span<const Column> states, const GroupedRows& rows) override {
    Take(states[0], rows);
  }

  void Export(GroupId first, uint32_t count, std::span<Column> states) override {
    Finish(first, count, 0, states[0]);
  }
  void Finish(GroupId first, uint32_t count, unsigned /*result*/, Column& out) override {
    SelectAll(count, taken_);
    GatherOrNull(values_, &value_of_group_[first], taken_, count, out);
  }

  size_t MemoryBytes() const override {
    return values_.MemoryBytes() + value_of_group_.size() * sizeof(uint32_t);
  }
  void Clear() override {
    values_.Reset(values_.kind);
    value_of_group_.clear();
  }

 private:
  void Take(const Column& column, const GroupedRows& grouped) {
    taken_.clear();
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      if (value_of_group_[group] != kNoRow) return;
      const auto present =
          std::ranges::find_if(rows, [&](uint16_t row) { return !column.IsNull(row); });
      if (present == rows.end()) return;
      value_of_group_[group] = values_.rows + taken_.size();
      taken_.push_back(*present);
    });
    AppendRows<uint16_t>(column, taken_, values_);
  }

  Column values_;
  Buffer<uint32_t> value_of_group_;
  Selection taken_;
};

class AnyValue final : public AggregateFunction {
 public:
  explicit AnyValue(ValueKind kind) { state_kinds = result_kinds = {kind}; }
  std::unique_ptr<Accumulator> MakeAccumulator(const ValueSpace& /*space*/) const override {
    return std::make_unique<AnyValueAccumulator>(result_kinds[0]);
  }
};

}  // namespace

AggregateFunctionPtr MakeAnyValue(ValueKind kind) { return std::make_shared<AnyValue>(kind); }

}  // namespace columnar
