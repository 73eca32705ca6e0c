#pragma once

#include <span>
#include <string_view>

#include "base/buffer.h"
#include "text/part/checked_stream.h"
#include "text/part/inverter.h"
#include "text/part/layout.h"
#include "text/part/slot_contexts.h"
#include "text/part/term_table.h"
#include "text/tokenizer.h"

namespace columnar::part {

// Indexes the tokens of one run. Lines from one statement differ in a few variables and share the
// rest, their shape, whose words are then indexed once for all of them.
//
// A row first gets an outline, in which all that looks like a variable is one. Once it is known
// which of those are steady, outlines are split into shapes by their values.
class ShapeBuilder {
 public:
  ShapeBuilder() { slot_ends_.push_back(0); }

  // What writing the run now would take at its peak.
  size_t MemoryBytes() const;

  // These add to the next row.
  void AddText(Tokenizer& tokenizer, std::string_view text, uint8_t more_flags = 0);
  void AddWord(std::string_view word);
  // Its readings may add up to many times a value's size. Such a row is incomplete.
  bool IsRowTooLarge() const {
    return outline_.size() + variables_.size() - next_first_variable_ > 4 * kMaxIndexedValueBytes;
  }

  void EndRow();
  // Forgets what was added to the row.
  void EndRowWithoutShape();
  // Adds a row with the tokens of an earlier one.
  void RepeatRow(uint32_t row);

  // Fills in what is particular to a run of tokens, and empties the builder.
  void Write(CheckedWriter& out, ListForm form, RunEntry& run);

 private:
  struct Row {
    uint32_t outline;
    uint32_t first_variable;
  };
  struct Slot {
    uint32_t context;
    bool is_steady;
    bool splits_shapes;
  };

  void AddTokens(const Tokenizer& tokenizer, std::span<const Token> tokens, uint8_t more_flags);
  void AddSlotsOf(uint32_t outline);
  std::span<Slot> SlotsOf(uint32_t outline) {
    return {slots_.data() + slot_ends_[outline], slot_ends_[outline + 1] - slot_ends_[outline]};
  }
  // Returns each row's shape. Those are numbered in order, so that similar ones are neighbours.
  Buffer<uint32_t> AssignShapes(Buffer<uint32_t>& row_of_shape);
  void AddShapeTo(Inverter& inverter, Row row);
  void Clear();

  Buffer<char> outline_;
  uint32_t next_first_variable_ = 0;

  Buffer<Row> rows_;
  Buffer<char> variables_;  // each a VariableHeader and its term
  size_t variable_count_ = 0;
  TermTable outlines_;
  size_t outline_tokens_ = 0;
  size_t outline_bytes_of_rows_ = 0;  // at worst, each row has a shape of its own
  Buffer<Slot> slots_;
  Buffer<uint32_t> slot_ends_;
  SlotContexts contexts_;
  Buffer<TextItem> occurrences_;  // of the variables that are not steady
  Buffer<TextItem> sort_scratch_;
  Buffer<char> term_;
};

}  // namespace columnar::part
