#include "worker/retention.h"

#include <cmath>
#include <map>
#include <numeric>

#include "index/part_store.h"
#include "options/columnar_relations.h"
#include "options/open_relation.h"
#include "storage/blob_store.h"
#include "table/table_indexes.h"
#include "table/upkeep/window_census.h"
#include "worker/compaction_policy.h"

namespace columnar {
namespace {

double BytesOfPages(uint64_t blob_bytes) {
  return std::ceil(static_cast<double>(blob_bytes) / kBlobPayloadBytes) * BLCKSZ;
}

// A btree keeps its size when rows go, and reuses it. Counting all of that against the rows that
// are left would drop more and more of them. So a row costs what it did when they were the most.
struct TidIndexUse {
  uint64_t bytes = 0;
  uint64_t most_rows = 0;

  TidIndexUse(Relation table, const TableSummary& summary) : most_rows(summary.tail_rows) {
    for (const auto& segment : summary.segments) {
      most_rows += segment.entry.rows - segment.deleted_rows;
    }
    for (const Oid oid : OidsOfList(pg::Call([&] { return RelationGetIndexList(table); }))) {
      const OpenRelation index(oid, AccessShareLock, OpenRelation::IfMissing::kSkip);
      if (!index || !index->rd_index->indisvalid || !HoldsTids(oid)) continue;
      bytes += pg::Call([&] { return RelationGetNumberOfBlocks(index.get()); }) * uint64_t{BLCKSZ};
    }
    // If they have shrunk they have been rebuilt, perhaps with rows that only an old snapshot
    // sees. That makes no row cost more than it did.
    const Metapage meta = ReadMetapage(table);
    const double kept =
        bytes >= meta.tid_index_bytes ? 1 : static_cast<double>(bytes) / meta.tid_index_bytes;
    most_rows = std::max(most_rows, static_cast<uint64_t>(std::ceil(kept * meta.most_rows)));
  }

  double BytesOf(uint64_t rows) const {
    return most_rows == 0 ? 0 : static_cast<double>(bytes) * rows / static_cast<double>(most_rows);
  }
};

// What each segment takes, with its share of the indexes. The tail is about to be compressed, and
// replaced segments and many deleted rows to be freed, so counting those would drop rows for
// nothing.
std::vector<double> MeasureSegments(Relation table, const TableSummary& summary) {
  const TidIndexUse tid_indexes(table, summary);
  const std::vector<IndexedColumn> columns =
      IndexedColumnsOf(table, IndexState::kValid, AccessShareLock);
  std::vector<double> sizes;
  for (const TableSummary::Segment& segment : summary.segments) {
    pg::CheckForInterrupts();
    const SegmentEntry& entry = segment.entry;
    const uint64_t live_rows = entry.rows - segment.deleted_rows;
    double bytes = BytesOfPages(entry.stored_bytes);
    for (const IndexedColumn& column : columns) {
      const IndexHandle index(column.index);
      bytes += BytesOfPages(BlobSize(index.get(), PartBlobId(column, entry.id)).value_or(0));
    }
    if (IsWasteful(segment)) bytes *= static_cast<double>(live_rows) / entry.rows;
    sizes.push_back(bytes + tid_indexes.BytesOf(live_rows));
  }
  return sizes;
}

double ExcessOver(int64_t limit, const std::vector<double>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), -static_cast<double>(limit));
}

// Every window that has a row, also one whose rows are all in the tail.
std::map<int64_t, double> BytesByWindow(const TableReader& reader, const TimeWindows& windows,
                                        const TableSummary& summary,
                                        const std::vector<double>& sizes) {
  std::map<int64_t, double> by_window;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const auto& [entry, deleted_rows] = summary.segments[i];
    if (deleted_rows == entry.rows) continue;
    for (const auto& [window, share] : SharesOfWindows(reader, entry, windows)) {
      by_window[window] += share * sizes[i];
    }
  }
  std::vector<bool> wanted(RelationGetDescr(reader.table())->natts);
  wanted[windows.column() - 1] = true;
  RowBatch batch;
  for (auto ids = reader.TailRangeFrom(0); ids; ids = reader.TailRangeFrom(ids->end)) {
    pg::CheckForInterrupts();
    reader.ReadTail(*ids, wanted, batch);
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      by_window.try_emplace(windows.NumberOf(windows.TimeOf(batch, row)));
    }
  }
  return by_window;
}

std::optional<int64_t> CutoffOfSize(Relation table, Snapshot snapshot,
                                    const TableOptions& options) {
  const TableSummary summary = Summarize(table, snapshot);
  const std::vector<double> sizes = MeasureSegments(table, summary);
  const int64_t limit = options.retention_bytes.value();
  double excess = ExcessOver(limit, sizes);
  if (excess <= 0 || options.time_column == InvalidAttrNumber) return std::nullopt;

  const TimeWindows windows(table, options);
  const TableReader reader(table, snapshot, TableReader::Purpose::kUpkeep);
  const std::map<int64_t, double> by_window = BytesByWindow(reader, windows, summary, sizes);
  const auto timeless = by_window.find(TimeWindows::kTimeless);
  if (timeless == by_window.begin()) return std::nullopt;

  // A row from the future must not make the newest window look old.
  const int64_t present = windows.NumberOf(AsColumnTime(table, GetCurrentTimestamp()));
  auto newest = by_window.upper_bound(present);
  if (newest == by_window.begin()) newest = timeless;
  // Rows with no time or a later one cannot go. They must not push out all the others.
  double unremovable = 0;
  for (auto window = newest; window != by_window.end(); ++window) unremovable += window->second;
  excess -= std::max(0.0, unremovable - static_cast<double>(limit) / 2);
  --newest;
  std::optional<int64_t> cutoff;
  for (auto window = by_window.begin(); window != newest && excess > 0; ++window) {
    excess -= window->second;
    cutoff = windows.Bounds(window->first).end;
  }
  return cutoff;
}

}  // namespace

bool HasLocalTimes(Relation table) {
  const AttrNumber column = OptionsOf(table).time_column;
  if (column == InvalidAttrNumber) return false;
  const Oid type = TupleDescAttr(RelationGetDescr(table), column - 1)->atttypid;
  return type == TIMESTAMPOID || type == DATEOID;
}

int64_t AsColumnTime(Relation table, TimestampTz moment) {
  if (!HasLocalTimes(table)) return moment;
  // The column may hold UTC or local time. The earlier reading drops no row before its time.
  return std::min(moment, pg::Call([&] {
                    return DatumGetTimestamp(
                        DirectFunctionCall1(timestamptz_timestamp, TimestampTzGetDatum(moment)));
                  }));
}

int64_t CutoffOfAge(Relation table, const Interval& age) {
  const int64_t now = AsColumnTime(table, GetCurrentTimestamp());
  // Without a time zone, so that days and months are UTC's, as the windows are.
  return pg::Call([&] {
    return DatumGetTimestamp(
        DirectFunctionCall2(timestamp_mi_interval, TimestampGetDatum(now), PointerGetDatum(&age)));
  });
}

bool ExceedsRetentionSize(Relation table, const TableSummary& summary) {
  const std::optional<int64_t> limit = OptionsOf(table).retention_bytes;
  return limit && ExcessOver(*limit, MeasureSegments(table, summary)) > 0;
}

void RecordIndexSizes(Relation table, const TableSummary& summary) {
  const TidIndexUse use(table, summary);
  const Metapage before = ReadMetapage(table);
  if (use.most_rows == before.most_rows && use.bytes == before.tid_index_bytes) return;
  UpdateMetapage(table, [&](Metapage& meta) {
    meta.most_rows = use.most_rows;
    meta.tid_index_bytes = use.bytes;
  });
}

std::optional<int64_t> RetentionCutoff(Relation table, Snapshot snapshot) {
  const TableOptions options = OptionsOf(table);
  std::optional<int64_t> cutoff;
  if (options.retention) cutoff = CutoffOfAge(table, *options.retention);
  if (options.retention_bytes) cutoff = std::max(cutoff, CutoffOfSize(table, snapshot, options));
  return cutoff;
}

}  // namespace columnar
