#include "table/arrivals.h"

#include <algorithm>
#include <span>

#include "pg/compat_storage.h"
#include "segment/segment_reader.h"
#include "storage/metapage.h"
#include "storage/tail.h"
#include "table/table_reader.h"

namespace columnar {
namespace {

// Ids are read in slices, which grow from the first size to the second.
constexpr RowId kFirstSliceIds = RowId{1} << 14;
constexpr RowId kLargestSliceIds = RowId{1} << 22;
constexpr size_t kIdsFilteredAtOnce = 8192;

// `ranges` ascend.
bool AnyOverlaps(std::span<const IdRange> ranges, RowId min, RowId max) {
  const auto range =
      std::ranges::partition_point(ranges, [&](IdRange ids) { return ids.end <= min; });
  return range != ranges.end() && range->begin <= max;
}

std::vector<RowId> ListVisibleIds(const TableReader& reader, std::span<const IdRange> ranges) {
  std::vector<RowId> ids;
  Buffer<RowId> block_ids;
  for (const SegmentEntry& segment : reader.segments()) {
    if (!AnyOverlaps(ranges, segment.min_row_id, segment.max_row_id)) continue;
    const auto stored = reader.Open(segment);
    const auto deleted = reader.DeletedIn(segment);
    for (uint32_t block = 0; block < segment.blocks; ++block) {
      pg::CheckForInterrupts();
      const RowIdRange bounds = stored->BlockRowIds(block);
      if (!AnyOverlaps(ranges, bounds.min, bounds.max)) continue;
      stored->ReadRowIds(block, block_ids);
      for (uint32_t row = 0; row < block_ids.size(); ++row) {
        if (AnyOverlaps(ranges, block_ids[row], block_ids[row]) &&
            (!deleted || !deleted->Contains(stored->FirstRow(block) + row))) {
          ids.push_back(block_ids[row]);
        }
      }
    }
  }
  for (IdRange rest : ranges) {
    while (const auto part =
               rest.begin < rest.end ? reader.TailRangeFrom(rest.begin) : std::nullopt) {
      reader.VisitTail(
          {part->begin, std::min(part->end, rest.end)},
          [&](const RowVersion& row, std::string_view, Stamp) { ids.push_back(row.id); });
      rest.begin = part->end;
    }
  }
  std::ranges::sort(ids);
  return ids;
}

// Calls `visit` with the ids of the rows in `ranges`, in order, until it returns false.
void VisitVisibleIds(Relation table, Snapshot snapshot, const ArrivalFilter& filter,
                     std::vector<IdRange> ranges,
                     const std::function<bool(RowId, bool is_kept)>& visit) {
  const TableReader reader(table, snapshot, TableReader::Purpose::kUpkeep);
  RowId slice_ids = kFirstSliceIds;
  for (auto next = ranges.begin(); next != ranges.end();) {
    pg::CheckForInterrupts();
    std::vector<IdRange> slice;
    for (RowId room = slice_ids; room > 0 && next != ranges.end();) {
      const RowId taken = std::min(room, next->end - next->begin);
      slice.push_back({next->begin, next->begin + taken});
      room -= taken;
      next->begin += taken;
      if (next->begin == next->end) ++next;
    }
    const std::vector<RowId> ids = ListVisibleIds(reader, slice);
    std::vector<RowId> kept;
    for (size_t i = 0; i < ids.size(); ++i) {
      if (filter && i % kIdsFilteredAtOnce == 0) {
        const auto part = std::span(ids).subspan(i, std::min(ids.size() - i, kIdsFilteredAtOnce));
        kept.assign(part.begin(), part.end());
        filter(kept);
      }
      if (!visit(ids[i], !filter || std::ranges::binary_search(kept, ids[i]))) return;
    }
    slice_ids = std::min(2 * slice_ids, kLargestSliceIds);
  }
}

void CheckIdSpace(Relation table, const ArrivalPosition& position) {
  if (position.id_space == 0 && position.end == 0) return;
  const pg::WalStanding standing = pg::StandingOf(position.given_by);
  if (standing == pg::WalStanding::kAhead) {
    throw Error(ERRCODE_T_R_SERIALIZATION_FAILURE, "the position is ahead of this standby")
        .Hint("Try again when it has caught up.");
  }
  if (standing == pg::WalStanding::kReached && position.id_space == IdSpaceOf(table) &&
      position.end <= ReadMetapage(table).next_row_id) {
    return;
  }
  throw Error(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
              Format("the position no longer fits table \"%s\"", RelationGetRelationName(table)))
      .Detail("The table has been truncated, rewritten or restored, or a failover lost rows.")
      .Hint("Start again from a new position.");
}

uint64_t FullXid(TransactionId xid) {
  return pg::Call([&] { return pg::WidenXid(xid).value; });
}

uint64_t NextFullXid() {
  return pg::Call([] { return ReadNextFullTransactionId().value; });
}

ArrivalPosition::Horizon HorizonOf(Snapshot snapshot) {
  ArrivalPosition::Horizon horizon = {
      FullXid(snapshot->xmax), {}, GetTopFullTransactionIdIfAny().value};
  // A standby cannot tell transactions from subtransactions, and lists both as the latter.
  const std::span<const TransactionId> running =
      snapshot->takenDuringRecovery ? std::span(snapshot->subxip, snapshot->subxcnt)
                                    : std::span(snapshot->xip, snapshot->xcnt);
  for (const TransactionId xid : running) horizon.running.push_back(FullXid(xid));
  std::ranges::sort(horizon.running);
  return horizon;
}

// What a position keeps. A standby that is given it takes subtransactions for transactions.
ArrivalPosition::Horizon HorizonWithSubtransactions(Snapshot snapshot) {
  ArrivalPosition::Horizon horizon = HorizonOf(snapshot);
  if (snapshot->takenDuringRecovery) return horizon;
  for (const TransactionId xid : std::span(snapshot->subxip, snapshot->subxcnt)) {
    if (TransactionIdPrecedes(xid, snapshot->xmax)) horizon.running.push_back(FullXid(xid));
  }
  std::ranges::sort(horizon.running);
  return horizon;
}

// An older snapshot would leave out rows that the follower then takes for read.
void CheckSeesAsMuch(Snapshot snapshot, const ArrivalPosition::Horizon& seen) {
  // A crash or a failover has taken xids back, so this snapshot is the later one.
  if (!snapshot->takenDuringRecovery && std::max(seen.end, seen.own + 1) > NextFullXid()) return;
  const ArrivalPosition::Horizon own = HorizonOf(snapshot);
  const auto sees = [](const ArrivalPosition::Horizon& horizon, uint64_t xid) {
    return xid == horizon.own ||
           (xid < horizon.end && !std::ranges::binary_search(horizon.running, xid));
  };
  if (own.end >= seen.end && sees(own, seen.own) &&
      std::ranges::none_of(own.running, [&](uint64_t xid) { return sees(seen, xid); })) {
    return;
  }
  throw Error(ERRCODE_T_R_SERIALIZATION_FAILURE, "the position is newer than this snapshot")
      .Hint("Try again in a new transaction.");
}

// The ids from `begin` that have been given out. Whoever has one had an xid before that.
ArrivalPosition::Gap IdsGivenFrom(Relation table, RowId begin) {
  const RowId end = ReadMetapage(table).next_row_id;
  return {{begin, end}, NextFullXid()};
}

// A statement that is still buffering its rows has left no trace of their ids. They are taken to
// lie among or behind the newest rows, however many ids the statement has itself.
RowId LowestBufferedId(Relation table, Snapshot snapshot, RowId end) {
  constexpr RowId kNewestRows = RowId{1} << 20;
  constexpr RowId kMostIds = RowId{1} << 27;
  const TableReader reader(table, snapshot, TableReader::Purpose::kUpkeep);
  RowId lowest = end;
  for (RowId rows = 0; rows < kNewestRows && lowest > 0 && end - lowest < kMostIds;) {
    const IdRange ids = {lowest - std::min(lowest, kNewestRows), lowest};
    rows += ListVisibleIds(reader, {&ids, 1}).size();
    lowest = ids.begin;
  }
  return lowest;
}

RowId LowestUnseenId(Relation table, Snapshot snapshot, RowId end) {
  const auto is_to_come = [&](Stamp inserted) {
    return !Sees(snapshot, inserted) && Stands(inserted);
  };
  RowId lowest = LowestBufferedId(table, snapshot, end);
  TailCursor rows(table, {0, lowest});
  while (const auto row = rows.Next()) {
    if (is_to_come(row->stamps.inserted)) lowest = std::min(lowest, row->id);
  }
  const auto directory = Directory::Of(table, ReadMetapage(table));
  for (const SegmentEntry& segment : directory->entries()) {
    const bool is_new = !segment.Has(SegmentEntry::kCompacted) || segment.HasLedger();
    if (is_new && is_to_come(segment.created)) lowest = std::min(lowest, segment.min_row_id);
  }
  return lowest;
}

}  // namespace

ArrivalPosition PresentPosition(Relation table, Snapshot snapshot) {
  const ArrivalPosition::Gap given = IdsGivenFrom(table, 0);
  const bool is_quiet = given.closes_at <= FullXid(snapshot->xmin);
  ArrivalPosition position;
  position.id_space = IdSpaceOf(table);
  position.end = is_quiet ? given.ids.end : LowestUnseenId(table, snapshot, given.ids.end);
  position.given_by = {pg::CurrentTimeline(), MetapageLsn(table)};
  AdvancePosition(table, snapshot, {}, UINT64_MAX, position);
  return position;
}

uint64_t AdvancePosition(Relation table, Snapshot snapshot, const ArrivalFilter& filter,
                         uint64_t max_rows, ArrivalPosition& position) {
  CheckIdSpace(table, position);
  std::vector<ArrivalPosition::Gap> open = std::exchange(position.gaps, {});
  const ArrivalPosition::Gap given = IdsGivenFrom(table, position.end);
  if (given.ids.begin < given.ids.end) {
    open.push_back(given);
    position.given_by.lsn = MetapageLsn(table);
  }
  position.given_by.timeline = pg::CurrentTimeline();
  position.end = given.ids.end;
  position.id_space = IdSpaceOf(table);
  FlushMetapage(table);

  const uint64_t xmin = FullXid(snapshot->xmin);
  const auto leave_empty = [&](IdRange ids, uint64_t closes_at) {
    if (ids.begin < ids.end && closes_at > xmin) position.gaps.push_back({ids, closes_at});
  };
  std::vector<IdRange> ranges(open.size());
  std::ranges::transform(open, ranges.begin(), &ArrivalPosition::Gap::ids);
  auto gap = open.begin();
  uint64_t rows = 0;
  bool has_more = false;
  bool has_moved = false;
  VisitVisibleIds(table, snapshot, filter, std::move(ranges), [&](RowId id, bool is_kept) {
    has_more = is_kept && rows == max_rows;
    if (has_more) return false;
    for (; gap->ids.end <= id; ++gap) leave_empty(gap->ids, gap->closes_at);
    leave_empty({gap->ids.begin, id}, gap->closes_at);
    gap->ids.begin = id + 1;
    rows += is_kept ? 1 : 0;
    has_moved = true;
    return true;
  });
  // What has not been looked at stays open, however old it is.
  for (; gap != open.end(); ++gap) {
    if (!has_more) {
      leave_empty(gap->ids, gap->closes_at);
    } else if (gap->ids.begin < gap->ids.end) {
      position.gaps.push_back(*gap);
    }
  }
  if (has_moved) {
    // The new horizon must also answer for the rows that were passed before.
    CheckSeesAsMuch(snapshot, position.seen);
    position.seen = HorizonWithSubtransactions(snapshot);
  }
  return rows;
}

void VisitArrivals(Relation table, Snapshot snapshot, const ArrivalFilter& filter,
                   const ArrivalPosition& since, const ArrivalPosition& until,
                   const std::function<void(RowId)>& visit) {
  CheckIdSpace(table, since);
  CheckIdSpace(table, until);
  CheckSeesAsMuch(snapshot, until.seen);
  std::vector<IdRange> passed;
  auto still_open = until.gaps.begin();
  const auto add_if_passed = [&](IdRange ids) {
    ids.end = std::min(ids.end, until.end);
    while (ids.begin < ids.end) {
      while (still_open != until.gaps.end() && still_open->ids.end <= ids.begin) ++still_open;
      const IdRange open =
          still_open != until.gaps.end() ? still_open->ids : IdRange{kNoRowId, kNoRowId};
      if (ids.begin < open.begin) passed.push_back({ids.begin, std::min(ids.end, open.begin)});
      ids.begin = open.end;
    }
  };
  for (const ArrivalPosition::Gap& gap : since.gaps) add_if_passed(gap.ids);
  add_if_passed({since.end, until.end});
  VisitVisibleIds(table, snapshot, filter, std::move(passed), [&](RowId id, bool is_kept) {
    if (is_kept) visit(id);
    return true;
  });
}

}  // namespace columnar
