#include "table/read/row_scan.h"

#include <algorithm>

#include "pg/scan_meter.h"
#include "segment/segment_reader.h"
#include "storage/row_marks.h"
#include "table/read/row_locator.h"
#include "table/read/row_slot.h"

namespace columnar {

RowScan::RowScan(Relation table, Snapshot snapshot, CopyRule rule, TableReader::Purpose purpose,
                 SharedScanPosition* shared)
    : reader_(table, snapshot, rule, purpose), snapshot_(snapshot), shared_(shared) {
  first_blocks_.push_back(0);
  for (const SegmentEntry& segment : reader_.segments()) {
    first_blocks_.push_back(first_blocks_.back() + segment.blocks);
  }
}

bool RowScan::Next(bool forward) {
  while (Step(forward)) {
    if (IsMVCCSnapshot(snapshot_) || Satisfies(version(), snapshot_)) return true;
  }
  return false;
}

bool RowScan::Step(bool forward) {
  if (is_started_ && (forward ? index_ + 1 < rows_.size() : index_ > 0)) {
    index_ = forward ? index_ + 1 : index_ - 1;
    return true;
  }
  do {
    // Values are read as they are asked for, so a block's bytes are known only now.
    if (segment_) pg::MeterScan(0, segment_->bytes_read() - metered_bytes_);
    is_started_ = shared_ != nullptr ? ClaimPiece() : StepToPiece(forward);
    if (segment_) metered_bytes_ = segment_->bytes_read();
  } while (is_started_ && rows_.empty());
  index_ = forward ? 0 : rows_.size() - 1;
  return is_started_;
}

bool RowScan::StepToPiece(bool forward) {
  const size_t from = is_started_ ? piece_ : forward ? SIZE_MAX : CountPieces();
  const size_t piece = forward ? from + 1 : from - 1;
  if (piece == SIZE_MAX || !HasPiece(piece)) return false;
  LoadPiece(piece, BlockValues::Use::kAllRows);
  pg::MeterScan(rows_.size(), records_.size());
  return true;
}

bool RowScan::ClaimPiece() {
  const uint64_t block = pg_atomic_fetch_add_u64(&shared_->next_block, 1);
  if (block < blocks()) {
    LoadBlock(block, BlockValues::Use::kAllRows);
  } else {
    uint64 begin = pg_atomic_read_u64(&shared_->next_tail_id);
    std::optional<IdRange> range;
    do {
      range = reader_.TailRangeFrom(begin);
      if (!range) return false;
    } while (!pg_atomic_compare_exchange_u64(&shared_->next_tail_id, &begin, range->end));
    LoadTail(*range);
  }
  pg::MeterScan(rows_.size(), records_.size());
  return true;
}

bool RowScan::HasPiece(size_t piece) {
  while (piece >= blocks() + tail_ranges_.size()) {
    const auto range = reader_.TailRangeFrom(tail_ranges_.empty() ? 0 : tail_ranges_.back().end);
    if (!range) return false;
    tail_ranges_.push_back(*range);
  }
  return true;
}

size_t RowScan::CountPieces() {
  HasPiece(SIZE_MAX);
  return blocks() + tail_ranges_.size();
}

size_t RowScan::LoadPiece(size_t piece, BlockValues::Use use) {
  // What an MVCC snapshot sees does not change, so a small table is read once for all rescans.
  if (piece == piece_ && IsMVCCSnapshot(snapshot_)) return rows_.size();
  piece_ = SIZE_MAX;
  if (piece < blocks()) {
    LoadBlock(piece, use);
  } else {
    LoadTail(tail_ranges_[piece - blocks()]);
  }
  piece_ = piece;
  return rows_.size();
}

void RowScan::OpenSegmentAt(size_t segment) {
  if (segment == open_segment_) return;
  open_segment_ = SIZE_MAX;
  const SegmentEntry& entry = reader_.segments()[segment];
  marked_ = reader_.DeletedIn(entry);
  segment_ = reader_.Open(entry);
  open_segment_ = segment;
}

void RowScan::AddExpiry(RowVersion& version) const {
  if (IsMVCCSnapshot(snapshot_) || Stands(version.deleted)) return;
  version.deleted = RowLocator(reader_.table(), version.id).Expiry(reader_.rule());
}

void RowScan::LoadBlock(size_t piece, BlockValues::Use use) {
  pg::CheckForInterrupts();
  const size_t segment = std::upper_bound(first_blocks_.begin(), first_blocks_.end(), piece) -
                         first_blocks_.begin() - 1;
  OpenSegmentAt(segment);
  const SegmentEntry& entry = reader_.segments()[segment];
  const auto block = static_cast<uint32_t>(piece - first_blocks_[segment]);
  const uint32_t first_position = segment_->FirstRow(block);
  Buffer<RowId> ids;
  segment_->ReadRowIds(block, ids);

  rows_.clear();
  records_.clear();
  block_ = std::make_shared<BlockValues>(segment_, block, use);
  for (uint32_t row = 0; row < ids.size(); ++row) {
    RowVersion version = {ids[row], entry.inserted(), {}};
    if (marked_ && marked_->Contains(first_position + row)) {
      if (IsMVCCSnapshot(snapshot_)) continue;
      version.deleted = DeletionOf(reader_.table(), version.id).stamp;
    }
    if (entry.removed.IsSet()) AddExpiry(version);
    rows_.push_back({version, row});
  }
}

void RowScan::LoadTail(IdRange range) {
  rows_.clear();
  records_.clear();
  block_.reset();
  reader_.VisitTail(range, [&](const RowVersion& version, std::string_view record, Stamp moved) {
    rows_.push_back({version, 0, records_.size(), records_.size() + record.size()});
    records_.append(record.data(), record.size());
    if (Stands(moved)) AddExpiry(rows_.back().version);
  });
  // A cursor that comes back must find the same order, also if rows have been evicted since.
  const auto id_of = [](const Row& row) { return row.version.id; };
  if (!std::ranges::is_sorted(rows_, {}, id_of)) std::ranges::sort(rows_, {}, id_of);
}

void RowScan::Store(TupleTableSlot* slot) const {
  COLUMNAR_ASSERT(index_ < rows_.size());
  const Row& row = rows_[index_];
  const std::string_view record(records_.data() + row.record_begin,
                                row.record_end - row.record_begin);
  StoreRow(reader_.table(), row.version, {block_, row.in_block, record}, slot);
}

}  // namespace columnar
