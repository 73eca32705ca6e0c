#include "table/table_reader.h"

#include "segment/segment_reader.h"
#include "storage/row_marks.h"
#include "storage/tail.h"
#include "table/read/deletion_cache.h"
#include "table/read/evicted_rows.h"
#include "table/read/marked_rows.h"
#include "table/read/segment_cache.h"
#include "table/row_record.h"
#include "table/write/write_buffers.h"

namespace columnar {
namespace {

static_assert(TableReader::kMaxTailRows == kMaxTailRangeRows);

// Keeps the bits of each value, as a cast without a function does.
void Reinterpret(Column& column, ColumnType type) {
  if (IsBytes(column.kind) != IsBytes(type.kind)) {
    throw Error(ERRCODE_DATA_CORRUPTED, "a stored column does not match the table's definition");
  }
  if (!IsBytes(type.kind)) {
    Column entries;
    entries.Reset(type.kind);
    for (uint32_t i = 0; i < column.entries(); ++i) {
      AppendDatum(entries, type, EntryToDatum(column, {column.kind, type.length}, i));
    }
    column.integers.swap(entries.integers);
    column.floats.swap(entries.floats);
  }
  column.kind = type.kind;
}

MarkedRows::Filter DeletionFilter(Relation table, Snapshot snapshot, bool tracks_conflicts,
                                  const std::shared_ptr<DeletionCache>& cache) {
  // Marks come in long runs from one command.
  return [=, last = Stamp{}, is_seen = false](const StoredMark& mark) mutable {
    if (mark.deleted() != last) {
      if (tracks_conflicts) NoteIfUnseen(table, snapshot, mark.deleted());
      is_seen = Sees(snapshot, mark.deleted());
      cache->Note(mark.deleted(), is_seen);
      last = mark.deleted();
    }
    return is_seen;
  };
}

}  // namespace

TableReader::TableReader(Relation table, Snapshot snapshot, CopyRule rule, Purpose purpose)
    : table_(table),
      snapshot_(snapshot),
      rule_(rule),
      tracks_conflicts_(purpose == Purpose::kQuery && TracksConflicts(table, snapshot)),
      types_(ColumnTypesOf(RelationGetDescr(table))) {
  COLUMNAR_ASSERT(!HoldsPageLock());
  FlushForReading(table, snapshot);
  if (tracks_conflicts_) pg::Call([&] { PredicateLockRelation(table, snapshot); });
  const Metapage meta = ReadMetapage(table);
  // A serializable reader must learn of the inserts that it does not see, too.
  const bool ignores_later = IsMVCCSnapshot(snapshot) && !tracks_conflicts_;
  evicted_ = std::make_shared<EvictedRows>(
      table, rule, ignores_later ? snapshot->xmax : InvalidTransactionId, meta);
  tail_end_ = meta.IsEmpty(TreeId::kTail) && !evicted_->MayHaveAny() ? 0 : meta.next_row_id;
  const auto directory = Directory::Of(table, meta);
  for (const SegmentEntry& segment : directory->entries()) {
    if (tracks_conflicts_) {
      NoteIfUnseen(table, snapshot, segment.inserted());
      NoteIfUnseen(table, snapshot, segment.expired());
    }
    if (rule_.Uses(segment) && (!IsMVCCSnapshot(snapshot) || Sees(snapshot, segment.created))) {
      segments_.push_back(segment);
    }
  }
  if (meta.IsEmpty(TreeId::kMarks)) return;
  MarkedRows::Filter is_deleted = [](const StoredMark& mark) { return mark.deleted().IsSet(); };
  if (IsMVCCSnapshot(snapshot)) {
    cache_ = std::make_shared<DeletionCache>(table, meta, snapshot);
    is_deleted = DeletionFilter(table, snapshot, tracks_conflicts_, cache_);
  }
  marked_ = std::make_shared<MarkedRows>(table, segments_, std::move(is_deleted));
}

std::shared_ptr<SegmentReader> TableReader::Open(const SegmentEntry& segment) const {
  return OpenSegment(table_, ReadMetapage(table_), segment);
}

std::shared_ptr<const DeletedRows> TableReader::DeletedIn(const SegmentEntry& segment) const {
  if (!cache_) return marked_ ? marked_->In(segment) : nullptr;
  if (const auto cached = cache_->Find(segment.id)) return *cached;
  std::shared_ptr<const DeletedRows> deleted = marked_->In(segment);
  cache_->Keep(segment.id, deleted);
  return deleted;
}

std::optional<IdRange> TableReader::TailRangeFrom(RowId begin) const {
  if (begin >= tail_end_) return std::nullopt;
  const RowId end = std::min(TailRangeEnd(table_, begin), tail_end_);
  return IdRange{begin, evicted_->LimitOf({begin, end})};
}

uint32_t TableReader::VisitTail(IdRange range, const TailVisitor& visit) const {
  TailCursor rows(table_, range);
  const TailDeleters deleters = marked_ ? TailDeleters(table_, range) : TailDeleters();
  const bool is_mvcc = IsMVCCSnapshot(snapshot_);
  uint32_t deleted = 0;
  const auto is_wanted = [&](const RowVersion& version) {
    if (!is_mvcc) return Stands(version.inserted);
    const bool is_inserted = Sees(snapshot_, version.inserted);
    if (tracks_conflicts_) {
      NoteIfUnseen(table_, snapshot_, is_inserted ? version.deleted : version.inserted);
    }
    const bool is_deleted = is_inserted && Sees(snapshot_, version.deleted);
    deleted += is_deleted ? 1 : 0;
    return is_inserted && !is_deleted;
  };
  Buffer<RowId> found;
  while (const auto row = rows.Next()) {
    if (rule_.IsDone(row->stamps.moved)) continue;
    found.push_back(row->id);
    const RowVersion version = {row->id, row->stamps.inserted, deleters.Of(row->id),
                                row->stamps.token()};
    if (is_wanted(version)) visit(version, row->record, row->stamps.moved);
  }
  evicted_->Visit(range, {found.data(), found.size()}, is_wanted, visit);
  return deleted;
}

void TableReader::Reset(RowBatch& batch) const {
  batch.ids.clear();
  batch.columns.resize(types_.size());
  for (size_t i = 0; i < types_.size(); ++i) batch.columns[i].Reset(types_[i].kind);
}

uint32_t TableReader::ReadTail(IdRange range, const std::vector<bool>& wanted,
                               RowBatch& batch) const {
  Reset(batch);
  return VisitTail(range, [&](const RowVersion& version, std::string_view record, Stamp) {
    batch.ids.push_back(version.id);
    pg::Call([&] { DecodeRecord(record, RelationGetDescr(table_), wanted, batch.columns); });
  });
}

void ReadTableColumn(TupleDesc descriptor, SegmentReader& segment, int column, uint32_t block,
                     Column& out) {
  const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor, column);
  const ColumnType type = pg::Call([&] { return ColumnType::Of(attribute); });
  if (static_cast<uint32_t>(column) < segment.columns() && !attribute.attisdropped) {
    segment.ReadColumn(column, block, out);
    if (out.kind != type.kind) Reinterpret(out, type);
    return;
  }
  out.Reset(type.kind);
  pg::Call([&] { AppendMissingValue(out, descriptor, column); });
  out.rows = segment.BlockRows(block);
  out.codes.assign(out.rows, 0);
  if (!out.nulls.empty()) out.nulls.assign(out.rows, 1);
}

TableEstimate EstimateTable(Relation table) {
  TableEstimate estimate;
  bool has_replaced_segments = false;
  const Metapage meta = ReadMetapage(table);
  const auto directory = Directory::Of(table, meta);
  for (const SegmentEntry& segment : directory->entries()) {
    const bool is_there = segment.Has(SegmentEntry::kCompacted) ? HasTakenEffect(segment.created)
                                                                : Stands(segment.created);
    if (!is_there) continue;
    if (HasTakenEffect(segment.removed)) {
      has_replaced_segments = true;
      continue;
    }
    estimate.segment_rows += segment.rows;
    estimate.stored_bytes += static_cast<double>(segment.stored_bytes);
    estimate.segments += 1;
  }
  if (!meta.IsEmpty(TreeId::kTail)) estimate.tail_rows = EstimateTailRows(table);
  if (!meta.IsEmpty(TreeId::kMarks)) {
    // Replaced segments keep the marks of rows that are counted no more. Of the others, merges
    // leave no more than this share deleted.
    const double most_deleted = has_replaced_segments ? 0.2 : 1;
    estimate.deleted_rows = std::min(EstimateDeletedRows(table),
                                     most_deleted * estimate.segment_rows + estimate.tail_rows);
  }
  return estimate;
}

}  // namespace columnar
