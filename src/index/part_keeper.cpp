#include "index/part_keeper.h"

#include <algorithm>
#include <deque>

#include "index/part_writer.h"
#include "pg/guard.h"
#include "storage/page_census.h"
#include "storage/shrink.h"

namespace columnar {
namespace {

class SegmentParts : public SegmentCompanion {
 public:
  SegmentParts(const std::vector<IndexedColumn>& columns, uint64_t segment_id) {
    // Below this, runs get so short that searches slow down.
    constexpr size_t kLeastMemoryBytes = size_t{16} << 20;
    const size_t memory_bytes =
        std::max(kLeastMemoryBytes, PartBuilder::kDefaultMemoryBytes / columns.size());
    for (const IndexedColumn& column : columns) {
      writers_.emplace_back(column, segment_id, memory_bytes);
    }
  }

  void Append(const RowBatch& block) override {
    for (PartWriter& writer : writers_) writer.Append(block.columns[writer.path().column - 1]);
  }

  void Finish() override {
    for (; !writers_.empty(); writers_.pop_front()) writers_.front().Finish();
  }

 private:
  std::deque<PartWriter> writers_;
};

}  // namespace

std::unique_ptr<SegmentCompanion> PartKeeper::BeginSegment(Relation table, uint64_t segment_id) {
  const std::vector<IndexedColumn> columns =
      IndexedColumnsOf(table, IndexState::kLive, RowExclusiveLock);
  return columns.empty() ? nullptr : std::make_unique<SegmentParts>(columns, segment_id);
}

void PartKeeper::Reclaim(Relation table, TransactionId horizon,
                         const std::function<bool(uint64_t segment_id)>& exists) {
  for (const Oid oid : LockInvertedIndexes(table, IndexState::kLive, RowExclusiveLock)) {
    const IndexHandle index(oid);
    const std::vector<IndexedColumn> columns = ColumnsOfIndex(table, index.get());
    DropOldBlobs(index.get(), horizon, [&](uint64_t blob_id) {
      const uint64_t segment_id = SegmentOfPartBlob(blob_id);
      return exists(segment_id) &&
             std::any_of(columns.begin(), columns.end(), [&](const IndexedColumn& column) {
               return PartBlobId(column, segment_id) == blob_id;
             });
    });
  }
}

void PartKeeper::Shrink(Relation table, bool truncate) {
  for (const Oid index : LockInvertedIndexes(table, IndexState::kLive, RowExclusiveLock)) {
    ShrinkRelation(IndexHandle(index).get(), truncate);
  }
}

void PartKeeper::Verify(Relation table, const ProblemReporter& report) {
  const std::vector<IndexedColumn> columns =
      IndexedColumnsOf(table, IndexState::kValid, AccessShareLock);
  if (columns.empty()) return;
  const TableReader reader(table, GetActiveSnapshot(), TableReader::Purpose::kUpkeep);
  for (const IndexedColumn& column : columns) {
    for (const SegmentEntry& segment : reader.segments()) {
      try {
        uint64_t bytes_read = 0;
        const auto part = OpenPart(column, segment.id, segment.rows, bytes_read);
        if (part != nullptr) part->Verify();
      } catch (const Error& error) {
        report("index \"" + column.index_name + "\", segment " + std::to_string(segment.id),
               error.what());
      }
    }
    if (column.position == 0) CheckFreeSpace(IndexHandle(column.index).get());
  }
}

}  // namespace columnar
