#include "engine/join/join_table.h"

namespace columnar {

JoinTable::JoinTable(const std::vector<ValueKind>& kinds, size_t keys)
    : kinds_(kinds),
      key_count_(keys),
      keys_({kinds.begin(), kinds.begin() + static_cast<ptrdiff_t>(keys)}) {
  ResetColumns(kinds_, columns_);
}

void JoinTable::Clear(size_t expected_rows) {
  keys_.Clear();
  keys_.Reserve(expected_rows);
  ResetColumns(kinds_, columns_);
  next_.clear();
}

bool JoinTable::Fill(RowStore::Reader& reader, size_t most_bytes) {
  std::vector<const Column*> keys(key_count_);
  for (size_t i = 0; i < key_count_; ++i) keys[i] = &columns_[i];
  Selection all;
  while (const uint32_t count = reader.ReadAndKeep(columns_, key_count_)) {
    SelectAll(count, all);
    next_.resize(next_.size() + count);
    uint32_t* groups = next_.end() - count;
    grouper_.Group(keys, all, keys_).ForEachRun([groups](GroupId group, Rows rows) {
      for (const uint16_t row : rows) groups[row] = group;
    });
    if (MemoryBytes() > most_bytes) return false;
  }
  return true;
}

void JoinTable::Finish(bool notes_matches) {
  first_.assign(keys_.size(), kNoRow);
  for (uint32_t row = rows(); row-- > 0;) next_[row] = std::exchange(first_[next_[row]], row);
  constexpr size_t kBatchBytes = size_t{4} << 20;
  size_t row_bytes = 1;
  for (const Column& column : std::span(columns_).subspan(key_count_))
    row_bytes += column.bytes.size() / std::max(column.entries(), 1U);
  batch_rows_ = std::clamp<size_t>(kBatchBytes / row_bytes, 1, kBatchRows);
  if (notes_matches) is_matched_.assign(rows(), 0);
}

size_t JoinTable::MemoryBytes() const {
  return keys_.MemoryBytes() + BytesOfColumns(std::span(columns_).subspan(key_count_)) +
         (size_t{keys_.size()} + rows()) * sizeof(uint32_t);
}

uint64_t JoinTable::BytesFor(const RowStore& store, unsigned partition) {
  constexpr uint64_t kIndexBytesOfRow = 48;
  return store.BytesIn(partition) + store.RowsIn(partition) * kIndexBytesOfRow;
}

}  // namespace columnar
