#include "vector/kernels/step_function.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "vector/column_access.h"
#include "vector/simd.h"

namespace columnar {
namespace {

class Steps final : public Expression {
 public:
  Steps(ExpressionPtr argument, std::unique_ptr<StepFunction> function)
      : argument_(std::move(argument)), function_(std::move(function)) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    samples_.Reset(ValueKind::kInteger);
    const std::optional<Zone> zone = argument_->ZoneOf(batch);
    if (zone && zone->values.has_bounds && !zone->has_nulls &&
        zone->values.max_integer <= function_->StepOf(zone->values.min_integer).last) {
      samples_.AppendInteger(zone->values.min_integer);
      function_->Compute(samples_, result_);
      RepeatEntry(batch.rows(), result_);
      return result_;
    }
    const Column& arguments = argument_->Evaluate(batch, rows);
    codes_.assign(batch.rows(), 0);
    AssignCodes(arguments, PresentRows(arguments, rows, present_));
    if (samples_.rows == 0) samples_.AppendNull();
    function_->Compute(samples_, result_);
    COLUMNAR_ASSERT(result_.rows == samples_.rows && !result_.IsDictionary());
    SpreadEntries(codes_, result_);
    AddNulls(arguments, result_);
    return result_;
  }

 private:
  static constexpr uint16_t kFree = UINT16_MAX;
  static constexpr int kLongRun = 16;  // worth a call to a SIMD kernel

  void AssignCodes(const Column& arguments, Rows rows) {
    const int64_t* values = FlatValues(arguments, rows, flat_);
    slots_.assign(std::bit_ceil(rows.size() * 2 + 2), kFree);
    firsts_.clear();
    uint16_t* codes = codes_.data();
    const bool is_dense = IsDense(rows);
    for (auto row = rows.begin(); row != rows.end();) {
      const StepFunction::Step step = function_->StepOf(values[*row]);
      const uint16_t code = CodeOf(step.first, values[*row]);
      const auto first = static_cast<uint64_t>(step.first);
      const uint64_t width = static_cast<uint64_t>(step.last) - first;
      const auto is_inside = [&](uint16_t at) {
        return static_cast<uint64_t>(values[at]) - first <= width;
      };
      if (is_dense && rows.end() - row > kLongRun && is_inside(row[kLongRun])) {
        const size_t end =
            simd::FindOutside(values, *row + 1, rows.back() + 1, step.first, step.last);
        std::fill(codes + *row, codes + end, code);
        row = rows.begin() + static_cast<ptrdiff_t>(PlaceOf(rows, end));
        continue;
      }
      do {
        codes[*row++] = code;
      } while (row != rows.end() && is_inside(*row));
    }
  }

  // Numbers the steps of a batch, by where they begin.
  uint16_t CodeOf(int64_t first, int64_t sample) {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    const size_t mask = slots_.size() - 1;
    size_t place = (static_cast<uint64_t>(first) * kGoldenRatio) >> std::countl_zero(mask);
    for (; slots_[place] != kFree; place = (place + 1) & mask) {
      if (firsts_[slots_[place]] == first) return slots_[place];
    }
    slots_[place] = firsts_.size();
    firsts_.push_back(first);
    samples_.AppendInteger(sample);
    return slots_[place];
  }

  ExpressionPtr argument_;
  std::unique_ptr<StepFunction> function_;
  Selection present_;
  Buffer<int64_t> flat_;
  Buffer<uint16_t> slots_;
  Buffer<int64_t> firsts_;
  Buffer<uint16_t> codes_;
  Column samples_;  // an argument from each step
  Column result_;
};

}  // namespace

StepFunction::Step FixedStepOf(int64_t argument, int64_t origin, int64_t width) {
  int64_t distance = 0;
  if (__builtin_sub_overflow(argument, origin, &distance)) return {argument, argument};
  int64_t into = distance % width;
  if (into < 0) into += width;
  StepFunction::Step step;
  if (__builtin_sub_overflow(argument, into, &step.first)) step.first = INT64_MIN;
  if (__builtin_add_overflow(argument, width - 1 - into, &step.last)) step.last = INT64_MAX;
  return step;
}

ExpressionPtr MakeSteps(ExpressionPtr argument, std::unique_ptr<StepFunction> function) {
  return std::make_unique<Steps>(std::move(argument), std::move(function));
}

}  // namespace columnar
