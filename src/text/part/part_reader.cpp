#include "text/part/part_reader.h"

#include <algorithm>
#include <string>

#include "base/assertion.h"
#include "text/part/packed_set.h"
#include "text/part/token_filter.h"

namespace columnar {
namespace {

template <typename Visitor>
void VerifyTerms(part::TermCursor terms, Visitor verify_list) {
  std::string previous;
  bool is_first = true;
  for (bool more = terms.Seek({}); more; more = terms.Next(), is_first = false) {
    if (!is_first && terms.term() <= previous) part::ThrowDamaged("terms are out of order");
    previous = terms.term();
    verify_list(terms.info());
  }
}

void VerifyRun(const RunReader& run) {
  RowSet documents;
  documents.Reset(run.documents());
  part::PostingList postings = run.Postings();
  Buffer<part::Occurrence> occurrences;
  VerifyTerms(run.Terms(), [&](const part::TermInfo& term) {
    postings.Open(term, run.has_positions());
    postings.AddDocumentsTo(documents);
    occurrences.clear();
    if (run.has_positions()) postings.AppendOccurrencesTo(occurrences);
  });

  RowSet rows;
  rows.Reset(run.rows());
  run.AddNullRowsTo(rows);
  run.AddUnindexedRowsTo(rows);
  const auto claim = [&](uint32_t row) {
    if (rows.Contains(row)) part::ThrowDamaged("a row has two values");
    rows.Add(row);
  };
  if (run.has_shapes()) {
    part::ShapeRowsReader shapes = run.ShapeRows();
    for (uint32_t shape = 0; shape < run.documents(); ++shape)
      std::ranges::for_each(shapes.RowsOf(shape), claim);
    part::Window window = run.NewWindow();
    Buffer<uint32_t> members;
    VerifyTerms(run.Variables(),
                [&](const part::TermInfo& term) { run.ReadVariable(term, window, members); });
  } else {
    documents.ForEach(claim);
  }
  if (rows.Count() != run.rows()) part::ThrowDamaged("a row has no value");
}

}  // namespace

void RunReader::AddListTo(uint64_t offset, part::RowListEntry list, RowSet& rows) const {
  if (list.rows == 0) return;
  part::PostingList postings(source_, entry_.rows);
  postings.Open({.count = list.rows, .offset = offset, .document_bytes = list.bytes},
                /*with_positions=*/false);
  postings.AddDocumentsTo(rows);
}

bool RunReader::MayHaveToken(std::string_view token) const {
  return part::RunMayHaveToken(source_, entry_, token);
}

void RunReader::ReadVariable(const part::TermInfo& variable, part::Window& window,
                             Buffer<uint32_t>& members) const {
  COLUMNAR_ASSERT(has_shapes());
  part::ReadPackedSet(window, variable.offset, variable.count,
                      variable.is_exact ? rows() : part::GranulesOf(rows()), members);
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
    if (run.first_row != rows || run.rows == 0 || run.rows > part::kMaxRunRows ||
        run.shapes > run.rows) {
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
  part::Window window(checked_);
  for (uint64_t at = 0; at < checked_.size(); at += part::kChunkPayloadBytes) window.Read(at, 1);
  for (uint32_t run = 0; run < runs(); ++run) VerifyRun(Run(run));
}

}  // namespace columnar
