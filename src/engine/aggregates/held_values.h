#pragma once

// Values of any kind as bytes, for states that keep whole values.

#include "base/byte_reader.h"
#include "engine/sort/row_order.h"
#include "vector/column_access.h"

namespace columnar {

// The inverse of BytesOfValue.
inline void AppendValueBytes(std::string_view bytes, Column& out) {
  if (IsBytes(out.kind)) return out.AppendBytes(bytes);
  if (IsFloat(out.kind)) return out.AppendFloat(LoadUnaligned<double>(bytes.data()));
  out.AppendInteger(LoadUnaligned<int64_t>(bytes.data()));
}

// Compares keys as BytesOfValue gives them.
struct HeldKeyOrder {
  const Collator* collator = nullptr;
  bool is_integer = false;
  bool descending = false;

  HeldKeyOrder(const OrderKey& order, ValueKind key_kind)
      : collator(order.collator.get()),
        is_integer(!IsBytes(key_kind)),
        descending(order.descending) {}

  int operator()(std::string_view left, std::string_view right) const {
    if (descending) std::swap(left, right);
    if (collator != nullptr) return collator->Compare(left, right);
    if (!is_integer) return left.compare(right);
    return CompareValues(LoadUnaligned<int64_t>(left.data()), LoadUnaligned<int64_t>(right.data()));
  }
};

}  // namespace columnar
