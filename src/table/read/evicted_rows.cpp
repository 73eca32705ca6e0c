#include "table/read/evicted_rows.h"

#include <algorithm>
#include <numeric>

#include "base/byte_reader.h"
#include "pg/memory.h"
#include "segment/segment_reader.h"
#include "storage/ledger.h"
#include "storage/row_marks.h"
#include "storage/tail.h"
#include "table/read/row_locator.h"
#include "table/read/row_slot.h"
#include "table/read/segment_cache.h"
#include "table/row_record.h"

namespace columnar {
namespace {

bool MayHoldIdsOf(const SegmentEntry& segment, IdRange range) {
  return segment.min_row_id < range.end && segment.max_row_id >= range.begin;
}

}  // namespace

EvictedRows::EvictedRows(Relation table, const CopyRule& rule, TransactionId xmax,
                         const Metapage& meta)
    : table_(table), rule_(rule), xmax_(xmax), meta_(meta) {
  if (meta.evictions > 0) ListSegments();
}

void EvictedRows::ListSegments() {
  segments_.clear();
  const auto directory = Directory::Of(table_, meta_);
  for (const SegmentEntry& segment : directory->entries()) {
    if (rule_.UsesLedgerOf(segment) &&
        (!TransactionIdIsValid(xmax_) || TransactionIdPrecedes(segment.ledger_xmin, xmax_))) {
      segments_.push_back(segment);
    }
  }
}

void EvictedRows::Refresh() {
  const uint64_t evictions = meta_.evictions;
  meta_ = ReadMetapage(table_);
  if (meta_.evictions != evictions) ListSegments();
}

RowId EvictedRows::LimitOf(IdRange range) {
  Refresh();
  for (const SegmentEntry& segment : segments_) {
    if (!MayHoldIdsOf(segment, range)) continue;
    const RowId limit = std::max(segment.min_row_id, range.begin + TableReader::kMaxTailRows);
    // The next range must not start within a pack.
    range.end = std::min(range.end, limit - limit % kMaxPackRows);
  }
  return range.end;
}

void EvictedRows::Visit(IdRange range, std::span<const RowId> found, const Filter& wanted,
                        const TableReader::TailVisitor& visit) {
  Refresh();
  for (const SegmentEntry& segment : segments_) {
    if (!MayHoldIdsOf(segment, range)) continue;
    pg::CheckForInterrupts();
    const auto ledger = Ledger::Of(table_, meta_, segment.id);
    std::vector<RowVersion> rows;
    for (const Ledger::Run& run : ledger->Overlapping(range)) {
      const RowId end = std::min(run.ids.end, range.end);
      for (RowId id = std::max(run.ids.begin, range.begin); id < end; ++id) {
        if (std::ranges::binary_search(found, id)) continue;
        const RowVersion version = {id, run.inserted, DeleterOf(table_, meta_, id)};
        if (wanted(version)) rows.push_back(version);
      }
    }
    if (!rows.empty()) VisitRows(segment, rows, visit);
  }
}

void EvictedRows::VisitRows(const SegmentEntry& segment, const std::vector<RowVersion>& rows,
                            const TableReader::TailVisitor& visit) const {
  StoredRow stored;
  stored.segment = OpenSegment(table_, meta_, segment);
  std::vector<RowId> ids(rows.size());
  std::ranges::transform(rows, ids.begin(), &RowVersion::id);
  Buffer<uint32_t> positions;
  stored.segment->FindRows(ids, positions);
  // So that each block is decoded once.
  std::vector<uint32_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t row) { return positions[row]; });

  const pg::ScratchContext scratch;
  TupleTableSlot* slot = pg::Call(
      [&] { return MakeSingleTupleTableSlot(RelationGetDescr(table_), RowSlotOperations()); });
  std::string record;
  for (const uint32_t row : order) {
    CheckIntact(positions[row] != SegmentReader::kNoPosition, "A ledger lists a missing row.");
    stored.version = rows[row];
    stored.position = positions[row];
    stored.Store(table_, slot);
    record.clear();
    pg::Call([&] { AppendRecord(slot, record); });
    visit(stored.version, record, segment.created);
  }
  pg::Call([&] { ExecDropSingleTupleTableSlot(slot); });
}

}  // namespace columnar
