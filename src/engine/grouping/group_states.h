#pragma once

#include "engine/aggregates/aggregate_function.h"
#include "engine/rows/row_store.h"

namespace columnar {

// What is grouped: rows of keys in normal form, and then the state columns of each function.
struct GroupLayout {
  std::vector<ValueKind> key_kinds;
  std::vector<AggregateFunctionPtr> functions;

  std::vector<ValueKind> PartialKinds() const;
  // The keys, and then each function's results.
  std::vector<ValueKind> ResultKinds() const;
};

// One lane's groups and their states.
class GroupStates {
 public:
  GroupStates(const GroupLayout& layout, const ValueSpace& space);

  // Finds or adds the rows' groups. The result lasts until the next call.
  GroupedRows Group(KeyColumns keys, Rows rows, Rows deleted = {});
  Accumulator& accumulator(size_t function) const { return *accumulators_[function]; }
  const KeyTable& table() const { return table_; }
  uint32_t size() const { return table_.size(); }

  // Takes rows of GroupLayout::PartialKinds.
  void Merge(std::span<const Column> partials, uint32_t rows);
  // Both leave it empty.
  void MoveTo(GroupStates& other);
  void MoveTo(RowStore& store, unsigned lane, unsigned depth);
  void Clear();

  // One of GroupLayout::ResultKinds.
  void Finish(InputId column, GroupId first, uint32_t count, Column& out) const;

  size_t MemoryBytes() const;
  size_t KeptBytes() const;

 private:
  uint32_t ExportStep() const;
  // Puts some groups in partials_.
  void Export(GroupId first, uint32_t count, bool copies_keys);

  const GroupLayout& layout_;
  KeyTable table_;
  Grouper grouper_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  std::vector<Column> partials_;
  Selection all_;
};

}  // namespace columnar
