#pragma once

#include <span>
#include <string_view>

#include "base/buffer.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"
#include "text/part/posting_encoder.h"
#include "text/part/term_table.h"
#include "text/tokenizer.h"

namespace columnar::part {

// Collects the rows of one run as a stream of term ids, and inverts them when it is written.
class RunBuilder {
 public:
  RunBuilder() { row_ends_.push_back(0); }

  uint32_t rows() const { return row_ends_.size() - 1; }
  // What writing the run now would take at its peak.
  size_t MemoryBytes() const;

  void AddNullRow() { AddListedRow(null_rows_); }
  void AddUnindexedRow() { AddListedRow(unindexed_rows_); }
  void AddTokens(const Tokenizer& tokenizer, std::span<const Token> tokens);
  // `term` lies in a Buffer.
  void AddTerm(std::string_view term);
  // Adds a row with the terms of an earlier one.
  void RepeatRow(uint32_t row);

  // Empties the builder. The entry's first_row is left to the caller.
  RunEntry Write(CheckedWriter& out, bool with_positions);

 private:
  static constexpr uint32_t kRecasedBit = uint32_t{1} << 31;

  void AddListedRow(Buffer<Occurrence>& list);
  RowListEntry WriteRowList(const Buffer<Occurrence>& list, CheckedWriter& out);
  void Invert();
  void WriteTerms(CheckedWriter& out, bool with_positions, RunEntry& run);

  TermTable terms_;
  Buffer<uint32_t> tokens_;  // term ids, perhaps with kRecasedBit
  Buffer<uint32_t> row_ends_;
  Buffer<Occurrence> null_rows_;
  Buffer<Occurrence> unindexed_rows_;

  // After Invert, term i has occurrences_[term_ends_[i], term_ends_[i + 1]).
  Buffer<Occurrence> occurrences_;
  Buffer<uint32_t> term_ends_;
  Buffer<uint8_t> recased_;
  PostingEncoder encoder_;
};

}  // namespace columnar::part
