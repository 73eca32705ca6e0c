#pragma once

#include <atomic>
#include <mutex>

#include "base/column.h"
#include "engine/hash/key_table.h"

namespace columnar {

// One dictionary for a column whose batches each have their own, shared by all lanes. It lets rows
// be stored as codes, and come back as a dictionary.
class StringPool {
 public:
  explicit StringPool(ValueKind kind) : table_({kind}) {}

  // Gives the pool's code for each entry of `column`. False if the column is no small dictionary,
  // or the pool is full.
  bool Translate(const Column& column, size_t rows, Buffer<uint32_t>& codes);

  // Once no lane translates any more.
  const Column& entries() const { return table_.key(0); }

 private:
  std::mutex mutex_;
  KeyTable table_;
  std::atomic<bool> is_full_ = false;
};

}  // namespace columnar
