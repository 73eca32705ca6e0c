#include "text/part/part_builder.h"

#include "base/cancel.h"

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
  for (uint32_t row = 0; row < values.rows; ++row) {
    const uint32_t entry = values.EntryOf(row);
    if (values.IsNull(row)) {
      run_.AddNullRow();
    } else if (row_of_entry_[entry] != kNotSeen) {
      run_.RepeatRow(row_of_entry_[entry]);
    } else if (IsBytes(values.kind) &&
               values.BytesOfEntry(entry).size() > part::kMaxIndexedValueBytes) {
      run_.AddUnindexedRow();
    } else {
      row_of_entry_[entry] = run_.rows();
      AddEntry(values, entry);
    }
    if (run_.rows() == part::kMaxRunRows || run_.MemoryBytes() >= memory_bytes_) {
      EndRun();
      row_of_entry_.assign(values.entries(), kNotSeen);
    }
  }
}

void PartBuilder::AddEntry(const Column& values, uint32_t entry) {
  if (spec_.HasWholeValues()) {
    run_.AddTerm(value_terms_.TermOf(values, entry));
  } else {
    run_.AddTokens(tokenizer_, tokenizer_.Tokenize(values.BytesOfEntry(entry)));
  }
}

void PartBuilder::EndRun() {
  part::RunEntry entry = run_.Write(out_, spec_.HasPositions());
  entry.first_row = rows_;
  rows_ += entry.rows;
  ByteWriter(run_entries_).Fixed(entry);
}

void PartBuilder::Finish() {
  if (run_.rows() > 0) EndRun();
  const part::Footer footer = {
      .fingerprint = spec_.Fingerprint(),
      .runs = static_cast<uint32_t>(run_entries_.size() / sizeof(part::RunEntry)),
      .rows = rows_,
      .flags = spec_.HasPositions() ? part::kHasPositions : uint16_t{0},
      .version = part::kFormatVersion,
      .magic = part::kMagic};
  ByteWriter(run_entries_).Fixed(footer);
  out_.Append(ViewOf(run_entries_));
  out_.Finish();
}

}  // namespace columnar
