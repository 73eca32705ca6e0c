#pragma once

#include <optional>
#include <span>
#include <vector>

#include "table/column_type.h"
#include "table/write/index_backlog.h"
#include "table/write/write_buffers.h"

namespace columnar {

// Inserts one command's rows a batch at a time, with all that the executor would do for each:
// generated columns, constraints, indexes and the observer's triggers. The rows are certain to be
// in the table only after Finish, so nothing that could read it may run before.
class BatchInsert {
 public:
  // False for a table that needs the executor, such as one with a trigger or a unique index.
  static bool Accepts(Relation table);

  // `target` belongs to `state`, and its indexes are not open yet. If `line` is given, it holds the
  // number of the row that is being staged, and is set to that of a row that is being indexed.
  BatchInsert(EState* state, ResultRelInfo* target, const Insertion& insertion,
              uint64* line = nullptr);

  // Whether the rows need no check one by one.
  bool CanTakeWhole(const RowBatch& rows) const;
  // `rows` has a column for each attribute, flat or a dictionary, and gets its ids. `lines` must
  // have a number for each row if a line was given, and the rows must then be fit to take whole.
  void Add(RowBatch& rows, uint32_t count, std::span<const uint64_t> lines = {});

  // Checks a row and keeps it for Deliver. Unlike the other methods, this one jumps.
  void Stage(const Datum* values, const bool* nulls);
  bool HasStagedEnough() const;
  void Deliver();

  void Finish();

  const std::vector<ColumnType>& types() const { return types_; }
  bool needs_lines() const { return backlog_.has_value(); }
  uint64_t rows() const { return rows_; }

 private:
  void Insert(RowBatch& rows, uint32_t count, std::span<const uint64_t> lines);
  void Observe(const RowBatch& rows) const;
  void CatchUpIndexes();

  EState* state_;
  ResultRelInfo* target_;
  Relation table_;
  Insertion insertion_;
  uint64* line_;
  std::vector<ColumnType> types_;
  bool is_observed_ = false;
  bool checks_each_row_ = false;
  TupleTableSlot* slot_ = nullptr;
  std::optional<IndexBacklog> backlog_;

  RowBatch staged_;
  uint32_t staged_rows_ = 0;
  size_t staged_bytes_ = 0;
  Buffer<uint64_t> staged_lines_;
  uint64_t rows_ = 0;
};

}  // namespace columnar
