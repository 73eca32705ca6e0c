#pragma once

#include <string_view>
#include <vector>

#include "parse/copy_format.h"
#include "pg/compat_load.h"
#include "table/write/batch_insert.h"

namespace columnar {

// Inserts parsed rows. Where they need PostgreSQL, for a value that the parser has left, a default
// or a constraint, it goes through them as COPY does, so that the first error is the same.
class RowFinisher {
 public:
  RowFinisher(CopyFromState copy, EState* state, const CopyFormat& format, BatchInsert& insert);

  // `input` is what the rows were parsed from. Moves the COPY's line number past them.
  void Insert(std::string_view input, ParsedRows& rows);

 private:
  bool TryInsertWhole(ParsedRows& rows, uint64_t lines_before);
  // These jump.
  void StageRow(std::string_view input, const ParsedRows& rows, uint32_t row);
  Datum ConvertInput(int column, const Column& inputs, uint32_t index);

  CopyFromState copy_;
  EState* state_;
  const CopyFormat& format_;
  BatchInsert& insert_;
  std::vector<int> columns_;  // of each field
  RowBatch batch_;
  Buffer<uint64_t> lines_;
  Buffer<uint32_t> next_left_;
  Buffer<Datum> values_;
  Buffer<bool> nulls_;
};

}  // namespace columnar
