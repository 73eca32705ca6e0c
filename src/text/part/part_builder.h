#pragma once

#include <optional>

#include "base/byte_stream.h"
#include "base/column.h"
#include "text/part/checked_stream.h"
#include "text/part/inverter.h"
#include "text/part/part_spec.h"
#include "text/part/shape_builder.h"
#include "text/part/value_term.h"
#include "text/tokenizer.h"

namespace columnar {

// Writes the index part of one column of one segment, a run of rows at a time. It shares nothing
// with other builders, so each thread may have one.
class PartBuilder {
 public:
  static constexpr size_t kDefaultMemoryBytes = size_t{160} << 20;

  // A run ends early when it needs `memory_bytes`. The reader must be given the same `seed`.
  PartBuilder(PartSpec spec, ByteSink& sink, uint64_t seed,
              size_t memory_bytes = kDefaultMemoryBytes);

  void Append(const Column& values);
  void Finish();

 private:
  // Of the two builders, a run uses one.
  struct Run {
    uint32_t rows = 0;
    Buffer<part::Occurrence> null_rows;
    Buffer<part::Occurrence> unindexed_rows;
    part::Inverter values;
    part::ShapeBuilder shapes;
  };

  // False if it cannot be indexed.
  bool AddEntry(const Column& values, uint32_t entry);
  void AddListedRow(Buffer<part::Occurrence>& list);
  void RepeatRow(uint32_t row);
  part::RowListEntry WriteRowList(const Buffer<part::Occurrence>& list);
  void EndRun();

  PartSpec spec_;
  size_t memory_bytes_;
  Tokenizer tokenizer_;
  ValueTermMaker value_terms_;
  part::CheckedWriter out_;
  Run run_;
  Buffer<char> run_entries_;
  uint32_t rows_ = 0;
  // For each entry of a dictionary column, a row of this run that has it.
  Buffer<uint32_t> row_of_entry_;
};

}  // namespace columnar
