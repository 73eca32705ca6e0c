#include <cmath>

#include "pg/fault_point.h"
#include "pg/subtransaction.h"
#include "table/expiry_observer.h"
#include "table/read/marked_rows.h"
#include "table/upkeep/claims.h"
#include "table/upkeep/expiry_census.h"

namespace columnar {
namespace {

using Stretch = ExpiryCensus::Stretch;
using StretchList = std::vector<const Stretch*>;

constexpr char kRowsAreBusy[] = "A transaction is changing or locking expired rows.";
constexpr char kRowsAreMoving[] = "A transaction is compacting or dropping expired rows.";

void CountAsDeleted(Relation table, uint64_t rows) {
  CheckTableForSerializableConflictIn(table);
  if (rows == 0) return;
  pgstat_count_heap_delete(table);
  if (table->pgstat_info != nullptr && table->pgstat_info->trans != nullptr) {
    table->pgstat_info->trans->tuples_deleted += static_cast<PgStat_Counter>(rows - 1);
  }
}

class WindowExpiry {
 public:
  // `snapshot` is the active one, and may be made to see later commands.
  WindowExpiry(Relation table, Snapshot snapshot, const TimeWindows& windows, int64_t cutoff)
      : table_(table),
        snapshot_(snapshot),
        windows_(windows),
        first_kept_(windows.NumberOf(cutoff)),
        census_(std::in_place, table, snapshot, windows, first_kept_) {}

  Expiry Run(bool dry_run) {
    const bool has_expired = !census_->stretches().empty() || !census_->mixed_segments().empty();
    if (has_expired && expiry_obstacle != nullptr) obstacle_ = expiry_obstacle(table_);
    StretchList dropped;
    if (has_expired && !dry_run && obstacle_.empty()) {
      SeparateExpiredRows();
      SeparateBusyWindows();
      dropped = DropStretches();
    }
    Expiry expiry = {{}, obstacle_};
    auto stretch = dropped.begin();
    uint64_t dropped_rows = 0;
    for (const auto& [number, window] : census_->windows()) {
      while (stretch != dropped.end() && (*stretch)->windows.last < number) ++stretch;
      const bool is_dropped = stretch != dropped.end() && (*stretch)->windows.first <= number;
      expiry.windows.push_back({windows_.Bounds(number), window.rows,
                                static_cast<uint64_t>(std::llround(window.bytes)), is_dropped});
      if (is_dropped) dropped_rows += window.rows;
    }
    if (!dropped.empty()) pg::Call([&] { CountAsDeleted(table_, dropped_rows); });
    for (const Stretch* gone : dropped) {
      if (expiry_observer == nullptr) break;
      pg::CheckForInterrupts();
      const TimeWindow span = {windows_.Bounds(gone->windows.first).begin,
                               windows_.Bounds(gone->windows.last).end};
      expiry_observer(table_, windows_.column(), span, snapshot_);
    }
    return expiry;
  }

 private:
  void CountAgain() {
    pg::Call([] { UpdateActiveSnapshotCommandId(); });
    census_.emplace(table_, snapshot_, windows_, first_kept_);
  }

  // It is no step of the compaction policy, so the level stays.
  void Split(const std::vector<SegmentEntry>& segments, SparseWindows sparse) {
    MergeRequest request = {{sparse, first_kept_}};
    request.level = 0;
    for (const SegmentEntry& segment : segments) {
      request.segment_ids.push_back(segment.id);
      request.level = std::max(*request.level, segment.level);
    }
    Merge(table_, snapshot_, request);
  }

  void SeparateExpiredRows() {
    const bool has_mixed = !census_->mixed_segments().empty();
    if (has_mixed) Split(census_->mixed_segments(), SparseWindows::kPack);
    if (census_->has_rows_in_tail()) {
      FlushTail(table_, snapshot_, {SparseWindows::kPack, first_kept_});
    }
    if (has_mixed || census_->has_rows_in_tail()) CountAgain();
  }

  // So that a busy row holds up only its own window, unless that takes too many segments.
  void SeparateBusyWindows() {
    std::vector<SegmentEntry> packs;
    MarkedRows busy = BusyRows();
    for (const Stretch& stretch : census_->stretches()) {
      const auto count = std::distance(census_->windows().lower_bound(stretch.windows.first),
                                       census_->windows().upper_bound(stretch.windows.last));
      if (count > static_cast<ptrdiff_t>(kFewWindows) || !HasAny(busy, stretch)) continue;
      std::ranges::copy_if(
          stretch.segments, std::back_inserter(packs),
          [&](const SegmentEntry& segment) { return !windows_.NumberOf(segment); });
    }
    if (packs.empty()) return;
    Split(packs, SparseWindows::kKeepFew);
    CountAgain();
  }

  // Those that somebody else has locked, or has changed since the snapshot.
  MarkedRows BusyRows() const {
    return {table_, census_->reader().segments(), [this](const StoredMark& stored) {
              if (Sees(snapshot_, stored.deleted())) return false;
              const RowMark mark = stored.Load();
              return Stands(mark.deletion.stamp) ||
                     std::ranges::any_of(mark.locks, [](const RowLock& lock) {
                       return OutcomeOf(lock.xid) == Outcome::kRunning;
                     });
            }};
  }

  static bool HasAny(MarkedRows& rows, const Stretch& stretch) {
    return std::ranges::any_of(
        stretch.segments, [&](const SegmentEntry& segment) { return rows.In(segment) != nullptr; });
  }

  // These take the stretches that must wait out of the list, and return whether there was none.
  bool KeepIdle(StretchList& stretches) {
    MarkedRows busy = BusyRows();
    const bool all = std::erase_if(stretches, [&](const Stretch* stretch) {
                       return HasAny(busy, *stretch);
                     }) == 0;
    if (!all) obstacle_ = kRowsAreBusy;
    return all;
  }

  bool KeepClaimed(StretchList& stretches) {
    const Stamp stamp = MaintenanceStamp();
    const auto claim = [&](const SegmentEntry& segment) {
      pg::CheckForInterrupts();
      return ClaimSegment(table_, segment.id, stamp, Removal::kExpire);
    };
    const bool all = std::erase_if(stretches, [&](const Stretch* stretch) {
                       return !std::ranges::all_of(stretch->segments, claim);
                     }) == 0;
    if (!all) obstacle_ = kRowsAreMoving;
    return all;
  }

  // Returns those that did not have to wait.
  StretchList DropStretches() {
    StretchList stretches;
    for (const Stretch& stretch : census_->stretches()) {
      if (stretch.has_rows_elsewhere) {
        obstacle_ = kRowsAreMoving;
      } else {
        stretches.push_back(&stretch);
      }
    }
    KeepIdle(stretches);
    // Whoever marks a row after the stamps finds them. If somebody did so just before, they are
    // taken back by a rollback, since others may already have read them.
    for (bool is_settled = false; !is_settled && !stretches.empty();) {
      const auto failure = pg::TrySubtransaction([&] {
        if (!KeepClaimed(stretches)) return false;
        pg::FaultPoint("expiry_stamped");
        is_settled = KeepIdle(stretches);
        return is_settled;
      });
      if (failure) throw pg::PostgresError(*failure);
    }
    return stretches;
  }

  Relation table_;
  Snapshot snapshot_;
  const TimeWindows& windows_;
  int64_t first_kept_;
  std::optional<ExpiryCensus> census_;
  std::string obstacle_;
};

}  // namespace

Expiry ExpireWindows(Relation table, Snapshot snapshot, int64_t cutoff, bool dry_run) {
  COLUMNAR_ASSERT(dry_run || CheckRelationLockedByMe(table, RowExclusiveLock, true));
  const TimeWindows windows(table, OptionsOf(table));
  if (windows.column() == InvalidAttrNumber) return {};
  pg::Call([&] { PushCopiedSnapshot(snapshot); });
  Expiry expiry = WindowExpiry(table, GetActiveSnapshot(), windows, cutoff).Run(dry_run);
  pg::Call([] {
    PopActiveSnapshot();
    CommandCounterIncrement();
  });
  return expiry;
}

}  // namespace columnar
