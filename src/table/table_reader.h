#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/column.h"
#include "storage/directory.h"
#include "storage/visibility.h"
#include "table/column_type.h"
#include "table/read/row_version.h"

namespace columnar {

class DeletionCache;
class EvictedRows;
class MarkedRows;
class SegmentReader;

// The rows of a segment that a snapshot sees as deleted.
struct DeletedRows {
  Buffer<uint64_t> bits;  // bit (position % 64) of word (position / 64)
  uint32_t count = 0;

  bool Contains(uint32_t position) const { return (bits[position / 64] >> (position % 64)) & 1; }
};

// A table as an MVCC snapshot sees it: some segments less their deleted rows, and the tail. It does
// the predicate locking, but leaves pgstat and pg::MeterScan to the scan. Every process with the
// same snapshot gets the same segments in the same order. It holds no lock or pin between calls,
// throws rather than jumps, and its destructor does not call PostgreSQL.
class TableReader {
 public:
  // A batch of the tail has no more rows than this.
  static constexpr uint32_t kMaxTailRows = 4096;

  // Upkeep takes no part in serializable isolation.
  enum class Purpose { kQuery, kUpkeep };

  TableReader(Relation table, Snapshot snapshot, Purpose purpose = Purpose::kQuery)
      : TableReader(table, snapshot, CopyRule::For(snapshot), purpose) {}
  // With a snapshot that is not MVCC, it has every segment that `rule` uses, and the caller judges
  // each row.
  TableReader(Relation table, Snapshot snapshot, CopyRule rule, Purpose purpose);

  Relation table() const { return table_; }
  const CopyRule& rule() const { return rule_; }
  const std::vector<ColumnType>& types() const { return types_; }

  const std::vector<SegmentEntry>& segments() const { return segments_; }
  std::shared_ptr<SegmentReader> Open(const SegmentEntry& segment) const;
  // Null if no row is deleted. Without MVCC, the rows that anybody has tried to delete.
  std::shared_ptr<const DeletedRows> DeletedIn(const SegmentEntry& segment) const;

  // The next batch's worth of the tail, starting at 0 and then at the last range's end. Parallel
  // workers can claim a range by a compare-and-swap on a shared cursor.
  std::optional<IdRange> TailRangeFrom(RowId begin) const;
  // Replaces `batch` with the range's visible rows. Columns that are not wanted stay empty.
  // Returns how many rows it left out as deleted.
  uint32_t ReadTail(IdRange range, const std::vector<bool>& wanted, RowBatch& batch) const;
  // The same as records; `moved` is the group commit that has tried to copy the row, if any.
  using TailVisitor =
      std::function<void(const RowVersion& version, std::string_view record, Stamp moved)>;
  uint32_t VisitTail(IdRange range, const TailVisitor& visit) const;

  // Gives `batch` the table's columns, and no rows.
  void Reset(RowBatch& batch) const;

 private:
  Relation table_;
  Snapshot snapshot_;
  CopyRule rule_;
  bool tracks_conflicts_ = false;
  std::vector<ColumnType> types_;
  std::vector<SegmentEntry> segments_;
  RowId tail_end_ = 0;
  std::shared_ptr<EvictedRows> evicted_;
  std::shared_ptr<MarkedRows> marked_;    // null if the table has no marks
  std::shared_ptr<DeletionCache> cache_;  // and without MVCC
};

// SegmentReader::ReadColumn that also serves a column dropped or added after the segment was
// written, as a dictionary of one entry, and one whose kind a binary-coercible ALTER has changed.
void ReadTableColumn(TupleDesc descriptor, SegmentReader& segment, int column, uint32_t block,
                     Column& out);

// Cheap figures for the planner, which count rows in progress too.
struct TableEstimate {
  double segment_rows = 0;
  double tail_rows = 0;
  double deleted_rows = 0;
  double stored_bytes = 0;
  double segments = 0;
};
TableEstimate EstimateTable(Relation table);

}  // namespace columnar
