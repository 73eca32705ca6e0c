#include <queue>

#include "segment/segment_reader.h"
#include "storage/metapage.h"
#include "storage/routes.h"
#include "table/maintenance.h"
#include "table/table_indexes.h"
#include "table/table_reader.h"

namespace columnar {
namespace {

// Up to this many segments are simply tried in turn.
constexpr size_t kMostOverlapWithoutRoutes = 8;

// From where the routes end, to the last id that too many segments may hold.
IdRange IdsNeedingRoutes(const TableReader& reader, AttrNumber column) {
  if (column == InvalidAttrNumber || !HasTidIndex(reader.table())) return {};
  const Metapage meta = ReadMetapage(reader.table());
  IdRange ids;
  if (meta.routed_column == column) ids.begin = meta.routed_end;
  std::priority_queue<RowId, std::vector<RowId>, std::greater<>> open_until;
  for (const SegmentEntry& segment : reader.segments()) {
    if (segment.time_column != column || segment.max_row_id < ids.begin) continue;
    while (!open_until.empty() && open_until.top() <= segment.min_row_id) open_until.pop();
    open_until.push(segment.ids().end);
    for (; open_until.size() > kMostOverlapWithoutRoutes; open_until.pop()) {
      ids.end = std::max(ids.end, open_until.top());
    }
  }
  return ids;
}

// `times` stand for the ids from `first` on.
void ReadTimesById(const TableReader& reader, const SegmentEntry& segment,
                   const TimeWindows& windows, RowId first, std::span<int64_t> times) {
  const std::shared_ptr<SegmentReader> stored = reader.Open(segment);
  Buffer<RowId> ids;
  Column values;
  for (uint32_t block = 0; block < segment.blocks; ++block) {
    pg::CheckForInterrupts();
    const RowIdRange range = stored->BlockRowIds(block);
    if (range.max < first || range.min >= first + times.size()) continue;
    stored->ReadRowIds(block, ids);
    ReadTableColumn(RelationGetDescr(reader.table()), *stored, windows.column() - 1, block, values);
    for (uint32_t row = 0; row < ids.size(); ++row) {
      if (ids[row] - first >= times.size() || values.IsNull(row)) continue;
      times[ids[row] - first] = windows.BoundOf(values.IntegerAt(row)).value_or(kUnrouted);
    }
  }
}

}  // namespace

bool NeedsRoutes(Relation table, Snapshot snapshot) {
  const TableReader reader(table, snapshot, TableReader::Purpose::kUpkeep);
  const IdRange ids = IdsNeedingRoutes(reader, OptionsOf(table).time_column);
  return ids.begin < ids.end;
}

void RouteRows(Relation table, Snapshot snapshot) {
  COLUMNAR_ASSERT(MaintenanceLock::IsInScope(MaintenanceLock::Kind::kMerge));
  const TimeWindows windows(table, OptionsOf(table));
  const TableReader reader(table, snapshot, TableReader::Purpose::kUpkeep);
  const RowId pages_per_pass =
      maintenance_work_mem * RowId{1024} / sizeof(int64_t) / kIdsPerRoutePage + 1;
  std::vector<int64_t> times;
  for (IdRange rest = IdsNeedingRoutes(reader, windows.column()); rest.begin < rest.end;) {
    // Segments come by their first id, and the ids before it have no row.
    const auto next = std::ranges::find_if(reader.segments(), [&](const SegmentEntry& segment) {
      return segment.max_row_id >= rest.begin;
    });
    const RowId first =
        std::max(rest.begin, next->min_row_id) / kIdsPerRoutePage * kIdsPerRoutePage;
    const RowId pages = std::min(pages_per_pass, (rest.end - 1 - first) / kIdsPerRoutePage + 1);
    times.assign(pages * kIdsPerRoutePage, kUnrouted);
    for (const SegmentEntry& segment : reader.segments()) {
      if (segment.max_row_id >= first && segment.min_row_id < first + times.size()) {
        ReadTimesById(reader, segment, windows, first, times);
      }
    }
    for (size_t at = 0; at < times.size(); at += kIdsPerRoutePage) {
      pg::CheckForInterrupts();
      PutRoutes(table, first + at, windows.column(),
                std::span(times).subspan(at, kIdsPerRoutePage));
    }
    rest.begin = std::min(rest.end, first + times.size());
    UpdateMetapage(table, [&](Metapage& meta) {
      meta.routed_end = rest.begin;
      meta.routed_column = windows.column();
    });
  }
}

}  // namespace columnar
