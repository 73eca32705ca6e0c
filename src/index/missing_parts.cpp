#include "index/missing_parts.h"

#include "base/assertion.h"
#include "index/part_writer.h"

namespace columnar {

bool HasMissingIndexParts(Relation table, Snapshot snapshot) {
  const std::vector<IndexedColumn> columns =
      IndexedColumnsOf(table, IndexState::kValid, AccessShareLock);
  if (columns.empty()) return false;
  const TableReader reader(table, snapshot, TableReader::Purpose::kUpkeep);
  for (const IndexedColumn& column : columns) {
    for (const SegmentEntry& segment : reader.segments()) {
      if (!HasPart(column, segment.id)) return true;
    }
  }
  return false;
}

int BuildMissingIndexParts(Relation table, Snapshot snapshot) {
  COLUMNAR_ASSERT(IsMVCCSnapshot(snapshot) &&
                  CheckRelationLockedByMe(table, RowExclusiveLock, /*orstronger=*/true));
  const std::vector<IndexedColumn> columns =
      IndexedColumnsOf(table, IndexState::kValid, RowExclusiveLock);
  if (columns.empty()) return 0;
  const TableReader reader(table, snapshot, TableReader::Purpose::kUpkeep);
  int built = 0;
  for (const IndexedColumn& column : columns) {
    for (const SegmentEntry& segment : reader.segments()) {
      if (HasPart(column, segment.id)) continue;
      BuildPart(reader, segment, column);
      ++built;
    }
  }
  return built;
}

}  // namespace columnar
