#include "pg/subtransaction.h"
#include "segment/segment_reader.h"
#include "storage/page_census.h"
#include "storage/row_marks.h"
#include "table/maintenance.h"
#include "table/read/segment_cache.h"
#include "table/table_reader.h"
#include "table/write/write_buffers.h"

namespace columnar {
namespace {

// Runs one check in a subtransaction, so that the others can go on after it has met damage.
void CheckOrReport(const std::string& place, const ProblemReporter& report,
                   const std::function<void()>& check) {
  const std::optional<pg::PostgresError> failure = pg::TrySubtransaction([&] {
    check();
    return false;
  });
  if (!failure) return;
  ErrorData* error = failure->data();
  if (error->sqlerrcode != ERRCODE_DATA_CORRUPTED && error->sqlerrcode != ERRCODE_INDEX_CORRUPTED) {
    throw pg::PostgresError(error);
  }
  report(place, error->detail != nullptr ? Format("%s: %s", error->message, error->detail)
                                         : std::string(error->message));
}

void CheckSegment(Relation table, const SegmentEntry& entry, std::vector<std::string>& problems) {
  const std::shared_ptr<SegmentReader> segment = OpenSegmentAfresh(table, entry.id);
  problems = segment->Verify();
  bool matches = segment->rows() == entry.rows && segment->blocks() == entry.blocks;
  for (uint32_t block = 0; block < segment->blocks(); ++block) {
    matches &= segment->BlockRowIds(block).min >= entry.min_row_id &&
               segment->BlockRowIds(block).max <= entry.max_row_id;
  }
  if (!matches) problems.emplace_back("the segment does not match its entry in the directory");
}

void CheckTail(const TableReader& reader) {
  RowBatch batch;
  for (auto range = reader.TailRangeFrom(0); range; range = reader.TailRangeFrom(range->end)) {
    reader.ReadTail(*range, {}, batch);
  }
}

void CheckMarks(Relation table) {
  MarkCursor marks(table, kAllRowIds);
  while (const auto mark = marks.Next()) mark->Load();
}

}  // namespace

void VerifyTable(Relation table, const ProblemReporter& report) {
  // Not inside a subtransaction that is rolled back.
  FlushTable(table);
  std::optional<TableReader> reader;
  Snapshot snapshot = GetActiveSnapshot();
  CheckOrReport("directory", report,
                [&] { reader.emplace(table, snapshot, TableReader::Purpose::kUpkeep); });
  if (!reader) return;
  for (const SegmentEntry& segment : reader->segments()) {
    pg::CheckForInterrupts();
    const std::string place = Format("segment " UINT64_FORMAT, segment.id);
    std::vector<std::string> problems;
    CheckOrReport(place, report, [&] { CheckSegment(table, segment, problems); });
    for (const std::string& problem : problems) report(place, problem);
  }
  CheckOrReport("tail", report, [&] { CheckTail(*reader); });
  CheckOrReport("row marks", report, [&] { CheckMarks(table); });
  CheckOrReport("free space", report, [&] { CheckFreeSpace(table); });
  if (segment_observer == nullptr) return;
  std::vector<std::pair<std::string, std::string>> problems;
  CheckOrReport("inverted indexes", report, [&] {
    segment_observer->Verify(table, [&](const std::string& place, const std::string& problem) {
      problems.emplace_back(place, problem);
    });
  });
  for (const auto& [place, problem] : problems) report(place, problem);
}

}  // namespace columnar
