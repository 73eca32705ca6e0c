// Aggregates that choose one row's value: min and max of any type, and mode.

#include <string>

#include "engine/aggregates/functions.h"
#include "engine/aggregates/held_values.h"
#include "engine/aggregates/state_aggregate.h"

namespace columnar {
namespace {

// The value with the greatest weight, and of those the one whose key sorts first. Its arguments are
// the value, the key and, for a mode, the weight.
class ChosenValue {
 public:
  explicit ChosenValue(HeldKeyOrder order) : order_(order) {}

  void AddRow(KeyColumns arguments, uint32_t row) {
    const Column& key = *arguments[1];
    if (key.IsNull(row)) return;
    const int64_t weight = arguments.size() > 2 ? arguments[2]->IntegerAt(row) : 1;
    const std::string_view bytes = BytesOfValue(key, row);
    if (!IsBeatenBy(weight, bytes, arguments[0] == &key)) return;
    weight_ = weight;
    is_own_key_ = arguments[0] == &key;
    key_ = bytes;
    if (!is_own_key_) value_ = BytesOfValue(*arguments[0], row);
  }
  // True if no row of the block can be chosen.
  bool AddZone(const Zone& zone, uint32_t /*rows*/) const {
    if (!zone.has_values) return true;
    if (!is_own_key_ || weight_ != 1 || order_.collator != nullptr || order_.is_integer ||
        !zone.values.has_bounds)
      return false;
    if (!order_.descending) return zone.values.min_bytes.view() >= key_;
    const BytesBound& most = zone.values.max_bytes;
    return most.truncated ? most.view() < std::string_view(key_).substr(0, most.size)
                          : most.view() <= key_;
  }
  void Merge(const ChosenValue& later) {
    if (later.weight_ > 0 && IsBeatenBy(later.weight_, later.key_, later.is_own_key_))
      *this = later;
  }
  void Finish(unsigned /*result*/, Column& out) const {
    weight_ == 0 ? out.AppendNull() : AppendValueBytes(is_own_key_ ? key_ : value_, out);
  }

  void Save(ByteWriter& out) const {
    out.Varint(weight_);
    out.Byte(is_own_key_ ? 1 : 0);
    out.Sized(key_);
    if (!is_own_key_) out.Bytes(value_);
  }
  void Load(ByteReader& in) {
    weight_ = static_cast<int64_t>(in.Varint());
    is_own_key_ = in.Byte() != 0;
    key_ = in.Sized();
    value_ = in.Bytes(in.remaining());
  }
  size_t HeapBytes() const { return key_.capacity() + value_.capacity(); }

 private:
  // Of equal values PostgreSQL keeps the later, which matters only if they can be spelled
  // differently.
  bool IsBeatenBy(int64_t weight, std::string_view key, bool is_own_key) const {
    if (weight != weight_) return weight > weight_;
    if (is_own_key && order_.collator != nullptr && key == key_) return false;
    return order_(key, key_) < (is_own_key && order_.collator == nullptr ? 0 : 1);
  }

  HeldKeyOrder order_;
  int64_t weight_ = 0;
  bool is_own_key_ = false;
  std::string key_;
  std::string value_;
};

}  // namespace

AggregateFunctionPtr MakeChosenValue(ValueKind kind, const OrderKey& order) {
  auto function = MakeStateAggregate(ChosenValue(HeldKeyOrder(order, kind)), {kind});
  function->collator = order.collator;
  return function;
}

}  // namespace columnar
