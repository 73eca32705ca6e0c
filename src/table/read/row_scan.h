#pragma once

#include <memory>
#include <vector>

#include "table/read/block_values.h"
#include "table/table_reader.h"

namespace columnar {

// Where the processes of a parallel scan have got to.
struct SharedScanPosition {
  pg_atomic_uint64 next_block;
  pg_atomic_uint64 next_tail_id;
};

// Reads a table a row at a time, in either direction, under any kind of snapshot. It goes by
// "pieces": each block of each segment, and then each range of the tail.
class RowScan {
 public:
  RowScan(Relation table, Snapshot snapshot, CopyRule rule, TableReader::Purpose purpose,
          SharedScanPosition* shared = nullptr);

  // At either end it returns false, and then starts afresh from the end that the direction implies.
  bool Next(bool forward);
  void Restart() { is_started_ = false; }

  const RowVersion& version() const { return rows_[index_].version; }
  void Store(TupleTableSlot* slot) const;
  const std::vector<SegmentEntry>& segments() const { return reader_.segments(); }
  const CopyRule& rule() const { return reader_.rule(); }

  // For sampling: reads a piece and returns its number of rows, to which MoveTo can then go.
  size_t CountPieces();
  size_t LoadPiece(size_t piece, BlockValues::Use use);
  void MoveTo(size_t row) { index_ = row; }

 private:
  struct Row {
    RowVersion version;
    uint32_t in_block = 0;
    size_t record_begin = 0;
    size_t record_end = 0;
  };

  size_t blocks() const { return first_blocks_.back(); }
  bool HasPiece(size_t piece);
  bool Step(bool forward);
  bool StepToPiece(bool forward);
  bool ClaimPiece();
  void OpenSegmentAt(size_t segment);
  void LoadBlock(size_t piece, BlockValues::Use use);
  void LoadTail(IdRange range);
  void AddExpiry(RowVersion& version) const;

  TableReader reader_;
  Snapshot snapshot_;
  SharedScanPosition* shared_;
  std::vector<size_t> first_blocks_;  // of each segment, and the total
  std::vector<IdRange> tail_ranges_;  // as far as they are known

  size_t open_segment_ = SIZE_MAX;
  std::shared_ptr<SegmentReader> segment_;
  std::shared_ptr<const DeletedRows> marked_;
  uint64_t metered_bytes_ = 0;

  bool is_started_ = false;
  size_t piece_ = SIZE_MAX;
  size_t index_ = 0;
  std::vector<Row> rows_;
  std::shared_ptr<BlockValues> block_;
  Buffer<char> records_;
};

}  // namespace columnar
