#pragma once

#include "engine/result_reader.h"
#include "executor/cursor_watch.h"
#include "executor/datum_reader.h"
#include "executor/engine/engine_node.h"
#include "executor/engine/temporary_files.h"
#include "executor/engine/tree_builder.h"

namespace columnar {

// The life of the engine's topmost node, which turns batches into rows. It throws, and Next may
// also jump.
class EngineRun final : private InputMap {
 public:
  explicit EngineRun(EngineState& state);

  // Null at the end.
  TupleTableSlot* Next();
  // Returns to the first row, if it has kept its rows.
  bool Rewind();
  // Next then begins another pass.
  void Discard();
  void Mark();
  void Restore();
  // Tells PostgreSQL what has been counted so far.
  void Report();

  unsigned most_threads() const { return most_threads_; }

 private:
  struct Pass {
    explicit Pass(unsigned lanes, Compiler& compiler, bool hides_rows);

    Team team;
    TemporaryFiles files;
    EngineContext context;
    TreeBuilder builder;
    OperatorPtr root;
    std::optional<ResultReader> reader;
  };

  InputId InputOf(const Var* column) override { return column->varattno - 1; }
  void BeginPass();
  void EndPass();
  TupleTableSlot* ComputeRow();
  bool NextSlice();
  TupleTableSlot* NextKeptRow();

  EngineState& state_;
  PlanState& node_;
  MemoryContext memory_;
  Compiler compiler_;
  bool filters_batches_;
  CursorWatch* watch_ = nullptr;
  std::vector<DatumReader> readers_;
  std::unique_ptr<Pass> pass_;
  bool has_ended_ = false;
  Rows rows_;  // of the current slice that are yet to be given
  unsigned most_threads_ = 1;
  Tuplestorestate* kept_ = nullptr;
  TupleTableSlot* kept_row_ = nullptr;
};

}  // namespace columnar
