#include "text/part/part_reader.h"

#include <algorithm>
#include <string>

namespace columnar {
namespace {

void VerifyRun(const RunReader& run) {
  RowSet listed;
  listed.Reset(run.rows());
  run.AddNullRowsTo(listed);
  run.AddUnindexedRowsTo(listed);

  part::TermCursor terms = run.Terms();
  part::PostingList postings = run.Postings();
  std::string previous;
  bool is_first = true;
  Buffer<uint32_t> rows;
  Buffer<part::Occurrence> occurrences;
  for (bool more = terms.Seek({}); more; more = terms.Next(), is_first = false) {
    if (!is_first && terms.term() <= previous) part::ThrowDamaged("terms are out of order");
    previous = terms.term();
    postings.Open(terms.info(), run.has_positions());
    rows.clear();
    postings.AppendRowsTo(rows);
    for (const uint32_t row : rows) {
      if (listed.Contains(row)) part::ThrowDamaged("a row without a value has a term");
    }
    occurrences.clear();
    if (run.has_positions()) postings.AppendOccurrencesTo(occurrences);
  }
}

}  // namespace

void RunReader::AddListTo(uint64_t offset, part::RowListEntry list, RowSet& rows) const {
  if (list.rows == 0) return;
  part::PostingList postings = Postings();
  postings.Open({.rows = list.rows, .offset = offset, .row_bytes = list.bytes},
                /*with_positions=*/false);
  postings.AddRowsTo(rows);
}

PartReader::PartReader(std::shared_ptr<ByteSource> source, uint64_t seed)
    : source_(std::move(source)), checked_(*source_, seed) {
  part::Window window(checked_);
  const uint64_t footer_offset = checked_.size() - sizeof footer_;
  footer_ = LoadUnaligned<part::Footer>(window.Read(footer_offset, sizeof footer_).data());
  if (footer_.magic != part::kMagic) part::ThrowDamaged("a part has no footer");
  if (footer_.version != part::kFormatVersion) return;

  const uint64_t table_bytes = uint64_t{footer_.runs} * sizeof(part::RunEntry);
  part::Input table(window.Read(footer_offset - table_bytes, table_bytes));
  uint64_t rows = 0;
  while (!table.empty()) {
    const auto run = LoadUnaligned<part::RunEntry>(table.Take(sizeof(part::RunEntry)));
    if (run.first_row != rows || run.rows == 0 || run.rows > part::kMaxRunRows) {
      part::ThrowDamaged("a run's rows are out of range");
    }
    rows += run.rows;
    runs_.push_back(run);
  }
  if (rows != footer_.rows) part::ThrowDamaged("the runs do not cover the part");
}

uint32_t PartReader::RunOfRow(uint32_t row) const {
  const auto after =
      std::partition_point(runs_.begin(), runs_.end(),
                           [row](const part::RunEntry& run) { return run.first_row <= row; });
  return after - runs_.begin() - 1;
}

void PartReader::Verify() {
  for (uint32_t run = 0; run < runs(); ++run) VerifyRun(Run(run));
}

}  // namespace columnar
