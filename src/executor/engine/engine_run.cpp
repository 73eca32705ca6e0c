#include "executor/engine/engine_run.h"

#include "base/freed_memory.h"
#include "executor/expression_shapes.h"
#include "executor/scan/scan_execution.h"
#include "executor/scan/scan_node.h"
#include "pg/compat_executor.h"
#include "pg/memory.h"
#include "pg/threads.h"

namespace columnar {
namespace {

constexpr int kMarkPointer = 1;

bool ScanHidesRows(PlanState* node, void* /*context*/) {
  const ScanExecution* scan = ExecutionOf(node);
  return (scan != nullptr && scan->plan().hides_rows) ||
         WalkPlanStates(node, ScanHidesRows, nullptr);
}

// Whether a batch anywhere below may hold rows that the user must learn nothing of. Jumps.
bool MayHideRows(PlanState* node) {
  for (const RangeTblEntry* entry : Each<RangeTblEntry*>(node->state->es_range_table)) {
    if (entry->security_barrier) return true;
  }
  return ScanHidesRows(node, nullptr);
}

// Jumps.
bool MayFilterBatches(const PlanState& node) {
  return CanRunOnBatches(AsExpr(node.plan->qual)) &&
         !(IsCursorQuery(node.state) && MayChangeBetweenFetches(node.plan->qual));
}

// The planner keeps such work out of the engine for a declared cursor, but cannot know that a
// client will fetch a portal in parts. Jumps.
CursorWatch* WatchIfStreaming(PlanState* node) {
  if (!IsCursorQuery(node->state) || !StreamsChangeableWork(node->plan)) return nullptr;
  CursorWatch* watch = CursorWatch::Of(node, CursorWatch::Settings::kFormats);
  watch->NoteRow();
  return watch;
}

// As PostgreSQL gives a worker so many pages, of about 32 rows.
uint64_t RowsOfLane() { return std::max<uint64_t>(min_parallel_table_scan_size * uint64_t{32}, 1); }

}  // namespace

EngineRun::Pass::Pass(unsigned lanes, Compiler& compiler, bool hides_rows)
    : team(lanes),
      files(std::min(lanes, 8U)),
      context{team, files, work_mem * size_t{1024}, get_hash_memory_limit(), RowsOfLane()},
      builder(context, compiler, hides_rows) {}

EngineRun::EngineRun(EngineState& state)
    : state_(state),
      node_(state.base.ss.ps),
      memory_(pg::Call([&] {
        return AllocSetContextCreate(node_.state->es_query_cxt, "columnar engine",
                                     ALLOCSET_DEFAULT_SIZES);
      })),
      compiler_(&node_, *this),
      filters_batches_(pg::Call([&] { return MayFilterBatches(node_); })),
      watch_(pg::Call([&] { return WatchIfStreaming(&node_); })) {
  for (Expr* leaf : Each<Expr*>(state.plan.leaves)) readers_.emplace_back(ColumnTypeOf(leaf));
}

void EngineRun::BeginPass() {
  const pg::ContextScope scope(memory_);
  const bool hides_rows = pg::Call([&] { return MayHideRows(&node_); });
  compiler_.set_hides_rows(hides_rows);
  pass_ = std::make_unique<Pass>(pg::LanesWithHelpers(max_parallel_workers_per_gather), compiler_,
                                 hides_rows);
  KeepFreedMemoryFor(pass_->context.hash_bytes);
  pass_->root = pass_->builder.BuildTop(&node_, filters_batches_ ? node_.plan->qual : NIL);
  pass_->reader.emplace(pass_->context, *pass_->root);
}

void EngineRun::EndPass() {
  rows_ = {};
  if (!pass_) return;
  pass_->reader.reset();
  pass_->root.reset();
  Report();
  pass_->files.Close();
  pass_.reset();
  compiler_.Reset();
  pg::Call([&] { MemoryContextReset(memory_); });
}

void EngineRun::Report() {
  if (!pass_) return;
  pass_->builder.Report();
  most_threads_ = std::max(most_threads_, pass_->team.most_threads());
}

bool EngineRun::NextSlice() {
  if (has_ended_) return false;
  // What lies below runs forwards, whichever way the cursor moves.
  const ScanDirection direction = std::exchange(node_.state->es_direction, ForwardScanDirection);
  if (!pass_) BeginPass();
  Slice slice;
  {
    const pg::ContextScope scope(memory_);
    has_ended_ = !pass_->reader->Next(slice);
    for (InputId input = 0; !has_ended_ && input < readers_.size(); ++input)
      readers_[input].Bind(slice.Read(input));
  }
  node_.state->es_direction = direction;
  if (has_ended_) {
    EndPass();
  } else {
    rows_ = *slice.rows;
  }
  return !has_ended_;
}

TupleTableSlot* EngineRun::ComputeRow() {
  TupleTableSlot* leaves = state_.base.ss.ss_ScanTupleSlot;
  ExprContext* context = node_.ps_ExprContext;
  while (!rows_.empty() || NextSlice()) {
    ExecClearTuple(leaves);
    for (size_t i = 0; i < readers_.size(); ++i)
      leaves->tts_values[i] = readers_[i].Read(rows_[0], &leaves->tts_isnull[i]);
    rows_ = rows_.subspan(1);
    ResetExprContext(context);
    context->ecxt_scantuple = ExecStoreVirtualTuple(leaves);
    if (filters_batches_ || ExecQual(node_.qual, context)) {
      return node_.ps_ProjInfo != nullptr ? ExecProject(node_.ps_ProjInfo) : leaves;
    }
    InstrCountFiltered1(&node_, 1);
    CHECK_FOR_INTERRUPTS();
  }
  return nullptr;
}

TupleTableSlot* EngineRun::Next() {
  if (watch_ != nullptr && watch_->HasChanged() && pass_) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                "cannot go on fetching from this portal after a change of time zone or formats")
        .Detail("Rows have been computed ahead under the earlier settings.")
        .Hint("Change the setting before or after the query, or use DECLARE and FETCH.");
  }
  const bool keeps_rows =
      state_.plan.keeps_result || (state_.flags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)) != 0;
  return keeps_rows ? NextKeptRow() : ComputeRow();
}

// It computes them all first, as the sort or hash table whose place it has taken would.
TupleTableSlot* EngineRun::NextKeptRow() {
  if (kept_ == nullptr) {
    MemoryContext outer = MemoryContextSwitchTo(node_.state->es_query_cxt);
    if (kept_row_ == nullptr)
      kept_row_ =
          ExecInitExtraTupleSlot(node_.state, ExecGetResultType(&node_), &TTSOpsMinimalTuple);
    kept_ = tuplestore_begin_heap(true, false, work_mem);
    tuplestore_alloc_read_pointer(kept_, EXEC_FLAG_BACKWARD | EXEC_FLAG_REWIND);
    MemoryContextSwitchTo(outer);
    while (TupleTableSlot* row = ComputeRow()) tuplestore_puttupleslot(kept_, row);
  }
  if (!tuplestore_gettupleslot(kept_, ScanDirectionIsForward(node_.state->es_direction), true,
                               kept_row_))
    return nullptr;
  // The parent was promised a virtual slot.
  slot_getallattrs(kept_row_);
  TupleTableSlot* result = ExecClearTuple(node_.ps_ResultTupleSlot);
  std::copy_n(kept_row_->tts_values, kept_row_->tts_nvalid, result->tts_values);
  std::copy_n(kept_row_->tts_isnull, kept_row_->tts_nvalid, result->tts_isnull);
  return ExecStoreVirtualTuple(result);
}

bool EngineRun::Rewind() {
  if (kept_ != nullptr) pg::Call([&] { tuplestore_rescan(kept_); });
  return kept_ != nullptr;
}

void EngineRun::Discard() {
  EndPass();
  has_ended_ = false;
  if (kept_ != nullptr) pg::Call([&] { tuplestore_end(std::exchange(kept_, nullptr)); });
}

void EngineRun::Mark() {
  if (kept_ != nullptr) pg::Call([&] { tuplestore_copy_read_pointer(kept_, 0, kMarkPointer); });
}

void EngineRun::Restore() {
  if (kept_ != nullptr) pg::Call([&] { tuplestore_copy_read_pointer(kept_, kMarkPointer, 0); });
}

}  // namespace columnar
