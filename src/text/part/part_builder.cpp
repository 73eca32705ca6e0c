#include "text/part/part_builder.h"

#include "text/cancel_pacer.h"
#include "text/part/json_terms.h"
#include "text/part/posting_encoder.h"

namespace columnar {

PartBuilder::PartBuilder(PartSpec spec, ByteSink& sink, uint64_t seed, size_t memory_bytes)
    : spec_(std::move(spec)),
      memory_bytes_(memory_bytes),
      tokenizer_(spec_.analysis.value_or(Analysis())),
      value_terms_(spec_.analysis),
      out_(sink, seed) {}

void PartBuilder::Append(const Column& values) {
  constexpr uint32_t kNotSeen = UINT32_MAX;
  CheckForCancel();
  row_of_entry_.assign(values.entries(), kNotSeen);
  CancelPacer pacer;
  for (uint32_t row = 0; row < values.rows; ++row) {
    pacer.Step(values.ValueBytes(row) / 8);
    const uint32_t entry = values.EntryOf(row);
    if (values.IsNull(row)) {
      AddListedRow(run_.null_rows);
    } else if (row_of_entry_[entry] != kNotSeen) {
      RepeatRow(row_of_entry_[entry]);
    } else if (values.ValueBytes(row) <= part::kMaxIndexedValueBytes && AddEntry(values, entry)) {
      row_of_entry_[entry] = run_.rows;
    } else {
      AddListedRow(run_.unindexed_rows);
    }
    const size_t bytes =
        spec_.HasWholeValues() ? run_.values.MemoryBytes() : run_.shapes.MemoryBytes();
    if (++run_.rows == part::kMaxRunRows || bytes >= memory_bytes_) {
      EndRun();
      row_of_entry_.assign(values.entries(), kNotSeen);
    }
  }
}

bool PartBuilder::AddEntry(const Column& values, uint32_t entry) {
  if (spec_.HasWholeValues()) {
    run_.values.AddTerm(run_.values.Intern(value_terms_.TermOf(values, entry), 0));
    run_.values.EndDocument();
    return true;
  }
  if (!spec_.has_documents) {
    run_.shapes.AddText(tokenizer_, values.BytesOfEntry(entry));
  } else if (!part::AddJsonDocument(values.BytesOfEntry(entry), tokenizer_, run_.shapes)) {
    return false;
  }
  if (run_.shapes.IsRowTooLarge()) return false;
  run_.shapes.EndRow();
  return true;
}

void PartBuilder::AddListedRow(Buffer<part::Occurrence>& list) {
  list.push_back({run_.rows, 0});
  spec_.HasWholeValues() ? run_.values.EndDocument() : run_.shapes.EndRowWithoutShape();
}

void PartBuilder::RepeatRow(uint32_t row) {
  spec_.HasWholeValues() ? run_.values.RepeatDocument(row) : run_.shapes.RepeatRow(row);
}

part::RowListEntry PartBuilder::WriteRowList(const Buffer<part::Occurrence>& list) {
  if (list.empty()) return {};
  part::PostingEncoder encoder;
  const uint32_t rows = encoder.Encode(list, /*with_positions=*/false);
  out_.Append(encoder.document_bytes());
  return {rows, static_cast<uint32_t>(encoder.document_bytes().size())};
}

void PartBuilder::EndRun() {
  part::RunEntry entry{};
  entry.offset = out_.size();
  entry.first_row = rows_;
  entry.rows = run_.rows;
  entry.nulls = WriteRowList(run_.null_rows);
  entry.unindexed = WriteRowList(run_.unindexed_rows);
  const auto form =
      spec_.HasPositions() ? part::ListForm::kOccurrences : part::ListForm::kDocuments;
  if (spec_.HasWholeValues()) {
    entry.terms = run_.values.Write(out_, form, entry.rows);
    run_.values = {};
  } else {
    run_.shapes.Write(out_, form, entry);
  }
  ByteWriter(run_entries_).Fixed(entry);
  rows_ += entry.rows;
  run_.rows = 0;
  run_.null_rows.clear();
  run_.unindexed_rows.clear();
}

void PartBuilder::Finish() {
  if (run_.rows > 0) EndRun();
  const part::Footer footer = {
      .fingerprint = spec_.Fingerprint(),
      .runs = static_cast<uint32_t>(run_entries_.size() / sizeof(part::RunEntry)),
      .rows = rows_,
      .flags = static_cast<uint16_t>((spec_.HasPositions() ? part::kHasPositions : 0) |
                                     (spec_.HasWholeValues() ? 0 : part::kHasShapes)),
      .version = part::kFormatVersion,
      .magic = part::kMagic};
  ByteWriter(run_entries_).Fixed(footer);
  out_.Append(ViewOf(run_entries_));
  out_.Finish();
}

}  // namespace columnar
