#include "table/read/row_locator.h"

#include "segment/segment_reader.h"
#include "storage/ledger.h"
#include "storage/routes.h"
#include "storage/row_marks.h"
#include "storage/tail.h"
#include "table/read/row_slot.h"
#include "table/read/segment_cache.h"
#include "table/write/write_buffers.h"

namespace columnar {

void StoredRow::Store(Relation table, TupleTableSlot* slot) const {
  if (!segment) return StoreRow(table, version, {nullptr, 0, record}, slot);
  const uint32_t block = segment->BlockOf(position);
  StoreRow(table, version,
           {BlockValues::Cached(segment, block), position - segment->FirstRow(block), {}}, slot);
}

RowLocator::RowLocator(Relation table, const ItemPointerData& tid)
    : table_(table), meta_(ReadMetapage(table)), id_(RowIdOf(tid, meta_.next_row_id)) {
  ReadMark();
}

RowLocator::RowLocator(Relation table, RowId id)
    : table_(table), meta_(ReadMetapage(table)), id_(id) {
  ReadMark();
}

void RowLocator::ReadMark() {
  if (id_ == kNoRowId) return;
  if (FlushRow(table_, id_)) meta_ = ReadMetapage(table_);
  deleted_ = DeleterOf(table_, meta_, id_);
}

template <typename Visit>
bool RowLocator::AnyCandidate(const Directory& directory, Visit&& visit) const {
  size_t candidates = 0;
  std::optional<Route> route;
  return directory.AnyCovering(id_, [&](const SegmentEntry& segment) {
    // The first is nearly always the only one.
    if (++candidates == 2 && !meta_.IsEmpty(TreeId::kRoutes)) route = RouteOf(table_, id_);
    return (!route || route->MayLeadTo(segment)) && visit(segment);
  });
}

bool RowLocator::FindInTail(const CopyRule& rule, StoredRow& row) const {
  if (meta_.IsEmpty(TreeId::kTail)) return false;
  const std::optional<TailRow> found = FindTailRow(table_, id_, row.record);
  if (!found || rule.IsDone(found->stamps.moved)) return false;
  row.record.erase(0, row.record.size() - found->record.size());
  row.version.inserted = found->stamps.inserted;
  row.version.speculative_token = found->stamps.token();
  if (found->stamps.moved.IsSet()) row.expired = Expiry(rule);
  return true;
}

bool RowLocator::FindInSegment(const CopyRule& rule, const SegmentEntry& segment,
                               StoredRow& row) const {
  std::optional<Stamp> inserted;
  if (rule.Uses(segment)) {
    inserted = segment.inserted();
  } else if (rule.UsesLedgerOf(segment)) {
    inserted = Ledger::Of(table_, meta_, segment.id)->InserterOf(id_);
  }
  if (!inserted) return false;
  const std::shared_ptr<SegmentReader>& reader = OpenSegment(table_, meta_, segment);
  const std::optional<uint32_t> position = reader->FindRow(id_);
  if (!position) return false;
  row.segment = reader;
  row.segment_id = segment.id;
  row.position = *position;
  row.version.inserted = *inserted;
  if (segment.removed.IsSet()) row.expired = Expiry(rule);
  return true;
}

bool RowLocator::FindInSegments(const CopyRule& rule, StoredRow& row) const {
  // UPDATE and DELETE come for one segment's rows after another. Any place will do for a guess.
  static size_t last_place = 0;
  const auto directory = Directory::Of(table_, meta_);
  const std::vector<SegmentEntry>& entries = directory->entries();
  const SegmentEntry* guess = last_place < entries.size() ? &entries[last_place] : nullptr;
  if (guess != nullptr && guess->min_row_id <= id_ && id_ <= guess->max_row_id &&
      FindInSegment(rule, *guess, row)) {
    return true;
  }
  return AnyCandidate(*directory, [&](const SegmentEntry& segment) {
    if (&segment == guess || !FindInSegment(rule, segment, row)) return false;
    last_place = &segment - entries.data();
    return true;
  });
}

bool RowLocator::IsOutdated() const {
  return !meta_.IsEmpty(TreeId::kTail) && ReadMetapage(table_).evictions != meta_.evictions;
}

bool RowLocator::Holds(const SegmentEntry& segment) const {
  return segment.max_row_id - segment.min_row_id + 1 == segment.rows ||
         OpenSegment(table_, meta_, segment)->FindRow(id_).has_value();
}

Stamp RowLocator::Expiry(const CopyRule& rule) const {
  Stamp expiry;
  AnyCandidate(*Directory::Of(table_, meta_), [&](const SegmentEntry& segment) {
    if (Stands(segment.expired()) && !rule.IsDone(segment.removed) && Holds(segment)) {
      expiry = segment.removed;
    }
    return expiry.IsSet();
  });
  return expiry;
}

std::optional<StoredRow> RowLocator::Find(const CopyRule& rule) const {
  StoredRow row;
  // In the direction in which rows move.
  if (id_ == kNoRowId) return std::nullopt;
  if (!FindInTail(rule, row) && !FindInSegments(rule, row)) {
    return IsOutdated() ? RowLocator(table_, id_).Find(rule) : std::nullopt;
  }
  row.version.id = id_;
  row.version.deleted = row.expired.IsSet() && !Stands(deleted_) ? row.expired : deleted_;
  return row;
}

std::optional<StoredRow> RowLocator::Fetch(Snapshot snapshot) const {
  // The mark may settle it. A row that is not visible even as an old one need not be looked for.
  if (deleted_.IsSet() && !Satisfies({id_, kFrozenStamp, deleted_}, snapshot)) return std::nullopt;
  const CopyRule rule = CopyRule::For(snapshot);
  std::optional<StoredRow> row = Find(rule);
  if (!row) return std::nullopt;
  const bool is_visible = Satisfies(row->version, snapshot);
  if (TracksConflicts(table_, snapshot)) {
    NoteIfUnseen(table_, snapshot, row->version.inserted);
    if (is_visible) {
      ItemPointerData tid = TidOf(id_);
      pg::Call([&] { PredicateLockTID(table_, &tid, snapshot, row->version.inserted.xid); });
      // A writer marks and then looks for locks, so a reader locks and then looks for marks.
      const RowLocator again(table_, id_);
      NoteIfUnseen(table_, snapshot, again.deleted_);
      NoteIfUnseen(table_, snapshot, again.Expiry(rule));
    }
  }
  if (!is_visible) return std::nullopt;
  return row;
}

std::optional<TransactionId> RowLocator::DeadSince(
    const CopyRule& rule, const std::function<bool(TransactionId)>& is_old) const {
  const auto is_history = [&](Stamp stamp) {
    return stamp.xid == FrozenTransactionId ||
           (OutcomeOf(stamp.xid) == Outcome::kCommitted && is_old(stamp.xid));
  };
  if (id_ == kNoRowId || deleted_.xid == FrozenTransactionId) return InvalidTransactionId;
  if (OutcomeOf(deleted_.xid) == Outcome::kCommitted) {
    return is_history(deleted_) ? std::optional(deleted_.xid) : std::nullopt;
  }

  TransactionId newest = InvalidTransactionId;
  const auto is_gone = [&](Stamp removed) {
    if (!rule.IsDone(removed) || !is_history(removed)) return false;
    if (TransactionIdFollows(removed.xid, newest)) newest = removed.xid;
    return true;
  };
  std::string storage;
  const auto row = meta_.IsEmpty(TreeId::kTail) ? std::nullopt : FindTailRow(table_, id_, storage);
  if (row && Stands(row->stamps.inserted) && !is_gone(row->stamps.moved)) return std::nullopt;
  const bool has_copy = AnyCandidate(*Directory::Of(table_, meta_), [&](const auto& segment) {
    if (!Stands(segment.created) || is_gone(segment.removed)) return false;
    // One that this backend has left behind may be reclaimed while it is being read.
    return rule.IsDone(segment.removed) || Holds(segment);
  });
  return has_copy || IsOutdated() ? std::nullopt : std::optional(newest);
}

}  // namespace columnar
