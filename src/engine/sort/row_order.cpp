#include "engine/sort/row_order.h"

#include "engine/sort/row_sorting.h"
#include "vector/column_access.h"

namespace columnar {

int OrderKey::Compare(const Column& left, uint32_t left_row, const Column& right,
                      uint32_t right_row) const {
  const bool left_is_null = left.IsNull(left_row);
  const bool right_is_null = right.IsNull(right_row);
  if (left_is_null || right_is_null) {
    return (int{left_is_null} - int{right_is_null}) * (nulls_first ? -1 : 1);
  }
  const int order =
      collator ? collator->Compare(BytesOfValue(left, left_row), BytesOfValue(right, right_row))
      : IsBytes(left.kind) ? CompareValues(left.BytesAt(left_row), right.BytesAt(right_row))
                           : CompareValues(left.IntegerAt(left_row), right.IntegerAt(right_row));
  return (int{order > 0} - int{order < 0}) * (descending ? -1 : 1);
}

RowOrder::RowOrder(std::vector<OrderKey> keys) : keys_(std::move(keys)) {
  for (const OrderKey& key : keys_) {
    inputs_.push_back(key.input);
    needs_host_ |= key.collator && key.collator->needs_host();
  }
}

std::vector<const Column*> RowOrder::KeysIn(std::span<const Column> columns) const {
  std::vector<const Column*> keys(inputs_.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = &columns[inputs_[i]];
  return keys;
}

void RowOrder::Sort(KeyColumns columns, uint32_t rows, Buffer<uint32_t>& sorted) const {
  Comparing([&] { SortRowNumbers(*this, columns, rows, sorted); });
}

}  // namespace columnar
