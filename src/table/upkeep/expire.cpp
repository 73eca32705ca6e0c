#include <map>
#include <set>

#include "pg/fault_point.h"
#include "pg/subtransaction.h"
#include "segment/segment_reader.h"
#include "table/expiry_observer.h"
#include "table/maintenance.h"
#include "table/read/marked_rows.h"
#include "table/upkeep/merge.h"
#include "table/write/segment_builder.h"

namespace columnar {
namespace {

// What a snapshot sees of the windows that have expired.
class ExpiryCensus {
 public:
  struct Window {
    uint64_t rows = 0;
    uint64_t bytes = 0;
    std::vector<SegmentEntry> segments;  // those that lie wholly in it
    bool has_other_rows = false;
  };

  ExpiryCensus(Relation table, Snapshot snapshot, const TimeWindows& windows, int64_t cutoff)
      : reader_(table, snapshot, TableReader::Purpose::kUpkeep),
        windows_(windows),
        first_kept_(windows.NumberOf(cutoff)) {
    for (const SegmentEntry& segment : reader_.segments()) CountSegment(segment);
    CountTail();
  }

  const TableReader& reader() const { return reader_; }
  const std::map<int64_t, Window>& windows() const { return expired_; }
  // Moves the other rows into segments of their own.
  const MergeRequest& separation() const { return separation_; }

 private:
  bool CountRow(const Column& times, uint32_t row) {
    if (times.IsNull(row)) return false;
    const int64_t number = windows_.NumberOf(windows_.TimeOf(times.IntegerAt(row)));
    if (number >= first_kept_) return false;
    expired_[number].rows += 1;
    expired_[number].has_other_rows = true;
    return true;
  }

  void CountSegment(const SegmentEntry& stored) {
    SegmentEntry segment = stored;
    if (segment.time_column != windows_.column()) {
      DescribeTimes(reader_.table(), windows_, *reader_.Open(segment), segment);
    }
    if (segment.min_time > segment.max_time || windows_.NumberOf(segment.min_time) >= first_kept_)
      return;
    const auto deleted = reader_.DeletedIn(segment);
    if (const std::optional<int64_t> number = windows_.NumberOf(segment)) {
      Window& window = expired_[*number];
      window.rows += segment.rows - (deleted ? deleted->count : 0);
      window.bytes += segment.stored_bytes;
      window.segments.push_back(stored);
      return;
    }
    separation_.segment_ids.push_back(segment.id);
    const std::shared_ptr<SegmentReader> reader = reader_.Open(segment);
    Column times;
    for (uint32_t block = 0; block < segment.blocks; ++block) {
      pg::CheckForInterrupts();
      ReadTableColumn(RelationGetDescr(reader_.table()), *reader, windows_.column() - 1, block,
                      times);
      for (uint32_t row = 0; row < times.rows; ++row) {
        if (!deleted || !deleted->Contains(reader->FirstRow(block) + row)) CountRow(times, row);
      }
    }
  }

  void CountTail() {
    std::vector<bool> wanted(reader_.types().size());
    wanted[windows_.column() - 1] = true;
    RowBatch batch;
    for (auto range = reader_.TailRangeFrom(0); range; range = reader_.TailRangeFrom(range->end)) {
      reader_.ReadTail(*range, wanted, batch);
      for (uint32_t row = 0; row < batch.rows(); ++row) {
        separation_.tail |= CountRow(batch.columns[windows_.column() - 1], row);
      }
    }
  }

  TableReader reader_;
  const TimeWindows& windows_;
  int64_t first_kept_;
  std::map<int64_t, Window> expired_;
  MergeRequest separation_;
};

// Takes out of `windows` those with a row that somebody else has locked, or has changed since the
// snapshot. Returns whether there was one.
bool LeaveBusyWindows(const ExpiryCensus& census, Snapshot snapshot, std::set<int64_t>& windows) {
  const auto is_running = [](const RowLock& lock) {
    return OutcomeOf(lock.xid) == Outcome::kRunning;
  };
  MarkedRows busy(
      census.reader().table(), census.reader().segments(), [&](const StoredMark& stored) {
        if (Sees(snapshot, stored.deleted())) return false;
        const RowMark mark = stored.Load();
        return Stands(mark.deletion.stamp) || std::ranges::any_of(mark.locks, is_running);
      });
  return std::erase_if(windows, [&](int64_t number) {
           return std::ranges::any_of(
               census.windows().at(number).segments,
               [&](const SegmentEntry& segment) { return busy.In(segment) != nullptr; });
         }) > 0;
}

void StampAsExpired(const ExpiryCensus& census, std::set<int64_t>& windows) {
  const Stamp stamp = MaintenanceStamp();
  std::erase_if(windows, [&](int64_t number) {
    return !std::ranges::all_of(
        census.windows().at(number).segments,
        [&](const SegmentEntry& segment) { return CanRemove(segment, stamp); });
  });
  for (const int64_t number : windows) {
    for (SegmentEntry segment : census.windows().at(number).segments) {
      segment.removed = stamp;
      segment.flags |= SegmentEntry::kExpired;
      PutSegmentEntry(census.reader().table(), segment);
    }
  }
}

// Returns the windows that did not have to wait.
std::set<int64_t> DropWindows(const ExpiryCensus& census, Snapshot snapshot) {
  std::set<int64_t> windows;
  for (const auto& [number, window] : census.windows()) {
    if (!window.has_other_rows) windows.insert(number);
  }
  LeaveBusyWindows(census, snapshot, windows);
  // Whoever marks a row after the stamps finds them. If somebody did so just before, they are
  // taken back by a rollback, since others may already have read them.
  for (bool is_settled = false; !is_settled && !windows.empty();) {
    const auto failure = pg::TrySubtransaction([&] {
      StampAsExpired(census, windows);
      pg::FaultPoint("expiry_stamped");
      is_settled = !LeaveBusyWindows(census, snapshot, windows);
      return is_settled;
    });
    if (failure) throw pg::PostgresError(*failure);
  }
  return windows;
}

void CountAsDeleted(Relation table, uint64_t rows) {
  CheckTableForSerializableConflictIn(table);
  if (rows == 0) return;
  pgstat_count_heap_delete(table);
  if (table->pgstat_info != nullptr && table->pgstat_info->trans != nullptr) {
    table->pgstat_info->trans->tuples_deleted += static_cast<PgStat_Counter>(rows - 1);
  }
}

}  // namespace

std::vector<ExpiredWindow> ExpireWindows(Relation table, Snapshot snapshot, int64_t cutoff,
                                         bool dry_run) {
  const TimeWindows windows(table, OptionsOf(table));
  if (windows.column() == InvalidAttrNumber) return {};
  // A copy, which can be made to see the merge.
  pg::Call([&] { PushCopiedSnapshot(snapshot); });
  snapshot = GetActiveSnapshot();
  std::optional<ExpiryCensus> census(std::in_place, table, snapshot, windows, cutoff);
  if (!dry_run && (census->separation().tail || !census->separation().segment_ids.empty())) {
    Merge(table, snapshot, census->separation());
    pg::Call([] { UpdateActiveSnapshotCommandId(); });
    census.emplace(table, snapshot, windows, cutoff);
  }

  const std::set<int64_t> dropped = dry_run ? std::set<int64_t>() : DropWindows(*census, snapshot);
  std::vector<ExpiredWindow> expired;
  for (const auto& [number, window] : census->windows()) {
    expired.push_back(
        {windows.Bounds(number), window.rows, window.bytes, dropped.contains(number)});
  }
  for (const ExpiredWindow& window : expired) {
    if (!window.dropped) continue;
    pg::Call([&] { CountAsDeleted(table, window.rows); });
    if (expiry_observer == nullptr) continue;
    expiry_observer(table, windows.column(), window.window, snapshot);
  }
  pg::Call([] {
    PopActiveSnapshot();
    CommandCounterIncrement();
  });
  return expired;
}

}  // namespace columnar
