#pragma once

#include <atomic>

#include "engine/hash/grouper.h"
#include "engine/rows/gather.h"
#include "engine/rows/row_store.h"

namespace columnar {

// Rows of a join's build side, listed by their keys.
class JoinTable {
 public:
  JoinTable(const std::vector<ValueKind>& kinds, size_t keys);

  // For about so many rows. Keeps the memory.
  void Clear(size_t expected_rows);
  // Adds the reader's rows, and returns false if it stopped early for having `most_bytes`.
  bool Fill(RowStore::Reader& reader, size_t most_bytes);
  // After the last Fill.
  void Finish(bool notes_matches);

  const KeyTable& keys() const { return keys_; }
  // Of those after the keys.
  const Column& column(size_t index) const { return columns_[key_count_ + index]; }
  uint32_t rows() const { return next_.size(); }
  bool is_unique() const { return rows() == keys_.size(); }
  // These give kNoRow at the end of a list.
  uint32_t FirstOf(GroupId group) const {
    return group == KeyTable::kNoGroup ? kNoRow : first_[group];
  }
  uint32_t NextAfter(uint32_t row) const { return next_[row]; }

  // So many of its rows, however often each comes, make a batch of a fair size.
  uint32_t RowsOfBatch() const { return batch_rows_; }

  // From any thread.
  void NoteMatch(uint32_t row) {
    std::atomic_ref(is_matched_[row]).store(1, std::memory_order_relaxed);
  }
  bool IsMatched(uint32_t row) const { return is_matched_[row] != 0; }

  size_t MemoryBytes() const;
  // What a table of a store's partition would take at most.
  static uint64_t BytesFor(const RowStore& store, unsigned partition);

 private:
  std::vector<ValueKind> kinds_;
  size_t key_count_;
  KeyTable keys_;
  Grouper grouper_;
  std::vector<Column> columns_;  // the keys are only of the last batch
  Buffer<uint32_t> first_;
  Buffer<uint32_t> next_;  // until Finish, each row's group
  Buffer<uint8_t> is_matched_;
  uint32_t batch_rows_ = kBatchRows;
};

}  // namespace columnar
