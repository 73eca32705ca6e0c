#pragma once

#include <memory>
#include <vector>

#include "base/byte_stream.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"
#include "text/part/posting_list.h"
#include "text/part/shape_rows.h"
#include "text/part/term_cursor.h"
#include "text/row_set.h"

namespace columnar {

// One run of a part. It and what it makes must not outlive the PartReader.
class RunReader {
 public:
  RunReader(part::CheckedSource& source, const part::RunEntry& entry, uint16_t flags)
      : source_(source), entry_(entry), flags_(flags) {}

  uint32_t first_row() const { return entry_.first_row; }
  uint32_t rows() const { return entry_.rows; }
  bool has_positions() const { return (flags_ & part::kHasPositions) != 0; }
  bool has_shapes() const { return (flags_ & part::kHasShapes) != 0; }
  bool has_null_rows() const { return entry_.nulls.rows > 0; }
  bool has_unindexed_rows() const { return entry_.unindexed.rows > 0; }
  // What the terms' postings list: shapes, or else rows.
  uint32_t documents() const { return has_shapes() ? entry_.shapes : entry_.rows; }

  part::TermCursor Terms() const {
    return {source_, entry_.terms,
            has_positions() ? part::ListForm::kOccurrences : part::ListForm::kDocuments, rows()};
  }
  part::PostingList Postings() const { return {source_, documents()}; }

  // These are for a run with shapes.
  bool MayHaveToken(std::string_view token) const;
  part::ShapeRowsReader ShapeRows() const { return {source_, entry_}; }
  part::TermCursor Variables() const {
    return {source_, entry_.variables, part::ListForm::kRowsOrGranules, rows()};
  }
  part::Window NewWindow() const { return part::Window(source_); }
  // For each granule, the size of its longest variable.
  std::string_view LongestVariables(part::Window& window) const {
    return window.Read(entry_.variables.offset - part::GranulesOf(rows()),
                       part::GranulesOf(rows()));
  }
  // Replaces `members` with a variable's rows or granules.
  void ReadVariable(const part::TermInfo& variable, part::Window& window,
                    Buffer<uint32_t>& members) const;

  void AddNullRowsTo(RowSet& rows) const { AddListTo(entry_.offset, entry_.nulls, rows); }
  void AddUnindexedRowsTo(RowSet& rows) const {
    AddListTo(entry_.offset + entry_.nulls.bytes, entry_.unindexed, rows);
  }

 private:
  void AddListTo(uint64_t offset, part::RowListEntry list, RowSet& rows) const;

  part::CheckedSource& source_;
  const part::RunEntry& entry_;
  uint16_t flags_;
};

// Reads a part. Opening reads only its end. Damage raises an Error with kIndexCorrupted.
class PartReader {
 public:
  PartReader(std::shared_ptr<ByteSource> source, uint64_t seed);

  // False for a part from another tokenizer or a later format, of which nothing else may be asked.
  bool IsUsable(uint64_t fingerprint) const {
    return footer_.version == part::kFormatVersion && footer_.fingerprint == fingerprint;
  }

  uint32_t rows() const { return footer_.rows; }
  uint32_t runs() const { return runs_.size(); }
  uint32_t RunOfRow(uint32_t row) const;
  RunReader Run(uint32_t run) { return {checked_, runs_[run], footer_.flags}; }

  uint64_t bytes_read() const { return checked_.bytes_read(); }

  // Reads and decodes everything. Throws at the first damage.
  void Verify();

 private:
  std::shared_ptr<ByteSource> source_;
  part::CheckedSource checked_;
  part::Footer footer_{};
  std::vector<part::RunEntry> runs_;
};

}  // namespace columnar
