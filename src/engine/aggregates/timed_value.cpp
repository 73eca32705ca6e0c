// first, last and last_not_null.

#include <string>

#include "engine/aggregates/held_values.h"
#include "engine/aggregates/own_functions.h"
#include "engine/aggregates/state_aggregate.h"

namespace columnar {
namespace {

struct TimedRule {
  TimedChoice choice;
  bool is_number;
  TieOrder tie_order;
};

class TimedState {
 public:
  explicit TimedState(std::shared_ptr<const TimedRule> rule) : rule_(std::move(rule)) {}

  // Only the rows at the best time of a stretch are looked at.
  void AddRun(KeyColumns arguments, Rows rows) {
    const Column& times = *arguments[1];
    const int64_t flip = rule_->choice == TimedChoice::kFirst ? -1 : 0;
    int64_t best = INT64_MIN;
    for (const uint16_t row : rows) {
      if (Counts(arguments, row)) best = std::max(best, times.IntegerAt(row) ^ flip);
    }
    if (held_ != Held::kNothing && best < (time_ ^ flip)) return;
    for (const uint16_t row : rows) {
      if (times.IntegerAt(row) == (best ^ flip)) AddRow(arguments, row);
    }
  }

  void AddRow(KeyColumns arguments, uint32_t row) {
    if (!Counts(arguments, row)) return;
    const bool is_null = arguments[0]->IsNull(row);
    Offer(arguments[1]->IntegerAt(row), is_null ? Held::kNull : Held::kValue,
          is_null ? std::string_view() : BytesOfValue(*arguments[0], row));
  }

  void Merge(const TimedState& later) {
    if (later.held_ != Held::kNothing) Offer(later.time_, later.held_, later.value_);
  }

  void Finish(unsigned /*result*/, Column& out) const {
    held_ == Held::kValue ? AppendValueBytes(value_, out) : out.AppendNull();
  }

  void Save(ByteWriter& out) const {
    out.Fixed(time_);
    out.Fixed(held_);
    out.Bytes(value_);
  }
  void Load(ByteReader& in) {
    time_ = in.Fixed<int64_t>();
    held_ = in.Fixed<Held>();
    value_ = in.Bytes(in.remaining());
  }
  size_t HeapBytes() const { return value_.capacity(); }

 private:
  enum class Held : uint8_t { kNothing, kNull, kValue };

  bool Counts(KeyColumns arguments, uint32_t row) const {
    return !arguments[1]->IsNull(row) &&
           (rule_->choice != TimedChoice::kLastNotNull || !arguments[0]->IsNull(row));
  }

  // Whether `value` comes after the one that is held, from which it differs.
  bool Follows(std::string_view value) const {
    if (rule_->tie_order) return rule_->tie_order(value, value_) > 0;
    if (!rule_->is_number) return value > value_;
    return LoadUnaligned<uint64_t>(value.data()) > LoadUnaligned<uint64_t>(value_.data());
  }

  bool IsDisplacedBy(int64_t time, Held held, std::string_view value) const {
    const bool keeps_last = rule_->choice != TimedChoice::kFirst;
    if (held_ == Held::kNothing) return true;
    if (time != time_) return (time > time_) == keeps_last;
    if (held != held_) return held == Held::kValue;
    return value != value_ && Follows(value) == keeps_last;
  }

  void Offer(int64_t time, Held held, std::string_view value) {
    if (!IsDisplacedBy(time, held, value)) return;
    time_ = time;
    held_ = held;
    value_ = value;
  }

  std::shared_ptr<const TimedRule> rule_;
  int64_t time_ = 0;
  Held held_ = Held::kNothing;
  std::string value_;
};

}  // namespace

AggregateFunctionPtr MakeTimedValue(TimedChoice choice, ValueKind kind, TieOrder tie_order) {
  return MakeStateAggregate(TimedState(std::make_shared<TimedRule>(
                                TimedRule{choice, !IsBytes(kind), std::move(tie_order)})),
                            {kind});
}

}  // namespace columnar
