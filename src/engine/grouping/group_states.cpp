#include "engine/grouping/group_states.h"

#include "base/cancel.h"
#include "engine/rows/gather.h"

namespace columnar {

std::vector<ValueKind> GroupLayout::PartialKinds() const {
  std::vector<ValueKind> kinds = key_kinds;
  for (const auto& function : functions)
    std::ranges::copy(function->state_kinds, std::back_inserter(kinds));
  return kinds;
}

std::vector<ValueKind> GroupLayout::ResultKinds() const {
  std::vector<ValueKind> kinds = key_kinds;
  for (const auto& function : functions)
    std::ranges::copy(function->result_kinds, std::back_inserter(kinds));
  return kinds;
}

GroupStates::GroupStates(const GroupLayout& layout, const ValueSpace& space)
    : layout_(layout), table_(layout.key_kinds) {
  for (const auto& function : layout.functions)
    accumulators_.push_back(function->MakeAccumulator(space));
}

GroupedRows GroupStates::Group(KeyColumns keys, Rows rows, Rows deleted) {
  const GroupedRows grouped = grouper_.Group(keys, rows, table_, deleted);
  for (const auto& accumulator : accumulators_) accumulator->Grow(size());
  return grouped;
}

void GroupStates::Merge(std::span<const Column> partials, uint32_t rows) {
  std::vector<const Column*> keys(layout_.key_kinds.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = &partials[i];
  SelectAll(rows, all_);
  const GroupedRows grouped = Group(keys, all_);
  partials = partials.subspan(keys.size());
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    const size_t columns = layout_.functions[i]->state_kinds.size();
    accumulators_[i]->Merge(partials.first(columns), grouped);
    partials = partials.subspan(columns);
  }
}

uint32_t GroupStates::ExportStep() const {
  constexpr size_t kMostBytes = size_t{4} << 20;
  return std::clamp<uint64_t>(kMostBytes * size() / (MemoryBytes() + 1), 1, kMaxBatchRows);
}

void GroupStates::Export(GroupId first, uint32_t count, bool copies_keys) {
  CheckForCancel();
  Team::ServeHelpers();
  if (partials_.empty()) ResetColumns(layout_.PartialKinds(), partials_);
  for (size_t i = 0; copies_keys && i < table_.keys().size(); ++i)
    CopyRange(table_.key(i), first, count, partials_[i]);
  Column* next = partials_.data() + table_.keys().size();
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    const size_t columns = layout_.functions[i]->state_kinds.size();
    accumulators_[i]->Export(first, count, {std::exchange(next, next + columns), columns});
  }
}

void GroupStates::MoveTo(GroupStates& other) {
  for (GroupId first = 0, step = ExportStep(); first < size(); first += step) {
    const uint32_t count = std::min(step, size() - first);
    Export(first, count, true);
    other.Merge(partials_, count);
  }
  Clear();
}

void GroupStates::MoveTo(RowStore& store, unsigned lane, unsigned depth) {
  for (GroupId first = 0, step = ExportStep(); first < size(); first += step) {
    const uint32_t count = std::min(step, size() - first);
    Export(first, count, first > 0);
    std::vector<const Column*> columns(partials_.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      columns[i] = first == 0 && i < table_.keys().size() ? &table_.key(i) : &partials_[i];
    }
    SelectAll(count, all_);
    store.AddByHash(lane, columns, all_, &table_.hashes()[first], depth, 0);
  }
  Clear();
}

void GroupStates::Clear() {
  table_.Clear();
  for (const auto& accumulator : accumulators_) accumulator->Clear();
}

void GroupStates::Finish(InputId column, GroupId first, uint32_t count, Column& out) const {
  if (column < layout_.key_kinds.size()) return CopyRange(table_.key(column), first, count, out);
  size_t result = column - layout_.key_kinds.size();
  size_t function = 0;
  for (; result >= layout_.functions[function]->result_kinds.size(); ++function) {
    result -= layout_.functions[function]->result_kinds.size();
  }
  out.Reset(layout_.functions[function]->result_kinds[result]);
  accumulators_[function]->Finish(first, count, result, out);
}

size_t GroupStates::MemoryBytes() const {
  size_t bytes = table_.MemoryBytes();
  for (const auto& accumulator : accumulators_) bytes += accumulator->MemoryBytes();
  return bytes;
}

size_t GroupStates::KeptBytes() const {
  size_t bytes = 0;
  for (const auto& accumulator : accumulators_) bytes += accumulator->KeptBytes();
  return bytes;
}

}  // namespace columnar
