#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/stamp.h"
#include "table/column_type.h"
#include "table/write/sorted_batch.h"

namespace columnar {

// Rows that one command inserts, in memory. A small load goes to the tail, and a large one becomes
// segments. The first few slots are kept as records, which is cheaper than starting columns.
class Load {
 public:
  enum class Target { kBySize, kTail, kSegments };

  Load(Stamp stamp, Target target) : stamp_(stamp), target_(target) {}

  Stamp stamp() const { return stamp_; }
  size_t bytes() const;
  bool empty() const { return batch_.rows() == 0; }
  // For ids that were added in ascending order.
  bool MayHold(RowId id) const {
    return !empty() && id >= batch_.ids[0] && id <= batch_.ids.back();
  }
  // After a Write that failed. It must be tried again before anything is added.
  bool IsHalfWritten() const { return is_half_written_; }

  // The rows get the ids from `first_id` on. After an error the load can only be discarded.
  void Add(Relation table, std::span<TupleTableSlot*> rows, RowId first_id);
  void Add(Relation table, const RowBatch& rows);

  // Empties the load into the table. With `more_follows`, a large load stays large and keeps its
  // memory.
  void Write(Relation table, bool more_follows = false, uint32_t speculative_token = 0);
  // Of an empty load.
  void FreeMemory();

 private:
  bool IsLarge(Relation table) const;
  void TurnIntoColumns(Relation table);
  void AddToColumns(std::span<TupleTableSlot*> rows);
  void WriteToTail(Relation table, uint32_t speculative_token);
  void WriteSegments(Relation table);
  std::string_view RecordAt(size_t row) const;

  Stamp stamp_;
  Target target_;
  bool has_columns_ = false;
  bool is_large_ = false;  // decided when it is written
  bool is_half_written_ = false;
  RowBatch batch_;
  std::vector<ColumnType> types_;
  std::string records_;
  std::vector<size_t> record_ends_;
  std::optional<SortedBatch> sorted_;
  size_t runs_written_ = 0;
};

}  // namespace columnar
