#pragma once

#include <memory>
#include <vector>

#include "base/host_thread.h"
#include "vector/expression.h"
#include "vector/key_combiner.h"

namespace columnar {

// The order of values that have no normal form, such as text under a collation.
class Collator {
 public:
  virtual ~Collator() = default;
  // Three-way. Values that are passed by value are given as their eight bytes.
  virtual int Compare(std::string_view left, std::string_view right) const = 0;
  virtual bool needs_host() const = 0;
};

// A row's value as a Collator takes it.
inline std::string_view BytesOfValue(const Column& column, uint32_t row) {
  if (IsBytes(column.kind)) return column.BytesAt(row);
  const uint32_t entry = column.EntryOf(row);
  const void* value = IsFloat(column.kind) ? static_cast<const void*>(&column.floats[entry])
                                           : &column.integers[entry];
  return {static_cast<const char*>(value), sizeof(int64_t)};
}

struct OrderKey {
  InputId input = 0;  // integers or bytes, unless there is a collator
  bool descending = false;
  bool nulls_first = false;
  std::shared_ptr<const Collator> collator;

  // Three-way. The columns may be any that hold this key.
  int Compare(const Column& left, uint32_t left_row, const Column& right, uint32_t right_row) const;
};

// The order that some keys give rows. Its functions take a column for each key.
class RowOrder {
 public:
  explicit RowOrder(std::vector<OrderKey> keys);

  const std::vector<OrderKey>& keys() const { return keys_; }
  const std::vector<InputId>& inputs() const { return inputs_; }
  bool needs_host() const { return needs_host_; }
  // The keys among an operator's columns.
  std::vector<const Column*> KeysIn(std::span<const Column> columns) const;

  // Whatever compares must run inside this.
  template <typename Work>
  void Comparing(Work&& work) const {
    return needs_host_ ? RunOnHost(work) : work();
  }

  int Compare(KeyColumns left, uint32_t left_row, KeyColumns right, uint32_t right_row,
              size_t first_key = 0) const {
    for (size_t i = first_key; i < keys_.size(); ++i) {
      const int order = keys_[i].Compare(*left[i], left_row, *right[i], right_row);
      if (order != 0) return order;
    }
    return 0;
  }

  // Lists the row numbers in order, and equal rows as they came. It needs no Comparing.
  void Sort(KeyColumns columns, uint32_t rows, Buffer<uint32_t>& sorted) const;
  static constexpr size_t kSortBytesOfRow = 24;

 private:
  std::vector<OrderKey> keys_;
  std::vector<InputId> inputs_;
  bool needs_host_ = false;
};

}  // namespace columnar
