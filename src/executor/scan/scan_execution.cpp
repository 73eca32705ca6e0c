#include "executor/scan/scan_execution.h"

#include <algorithm>
#include <new>
#include <utility>

#include "executor/compile/execute_privilege.h"
#include "executor/expression_shapes.h"
#include "pg/compat_executor.h"
#include "pg/memory.h"

namespace columnar {

ScanExecution::ScanExecution(CustomScanState* node, int flags)
    : node_(node),
      table_(node->ss.ss_currentRelation),
      plan_(pg::Call([node] { return LoadScanPlan(castNode(CustomScan, node->ss.ps.plan)); })),
      may_go_back_((flags & EXEC_FLAG_BACKWARD) != 0) {
  pg::Call([&] {
    for (List* compiled : {plan_.sort_keys, plan_.group_keys}) {
      CheckExecutePrivileges(compiled);
    }
  });
  node->ss.ss_ScanTupleSlot->tts_tableOid = RelationGetRelid(table_);
  // Like a sorted heap scan, these have no current row for WHERE CURRENT OF to find.
  if (plan_.mode != ScanMode::kRows) node->ss.ss_currentRelation = nullptr;
}

ScanExecution::~ScanExecution() {
  // This only unlinks the callback, and cannot fail.
  if (segment_ != nullptr) {
    cancel_on_dsm_detach(segment_, CollectWorkerCounters, PointerGetDatum(this));
  }
}

BlockScan& ScanExecution::Blocks() {
  if (blocks_) return *blocks_;
  const pg::ContextScope scope(node_->ss.ps.state->es_query_cxt);
  return blocks_.emplace(&node_->ss.ps, table_, plan_, counters_);
}

void ScanExecution::PrepareForFetches() {
  if (shared_ != nullptr || !IsCursorQuery(node_->ss.ps.state)) return;
  if (plan_.mode != ScanMode::kRows) {
    // A comparison's constant is evaluated only once.
    const auto changes_later = [](Node* node) {
      const bool compares =
          IsA(node, OpExpr) && get_func_leakproof(castNode(OpExpr, node)->opfuncid);
      for (Expr* part : Each<Expr*>(compares ? castNode(OpExpr, node)->args : ListOf({node}))) {
        if ((!compares || DependsOnRow(part)) && MayChangeBetweenFetches(part)) return true;
      }
      return false;
    };
    for (Node* work : Each<Node*>(list_concat_copy(plan_.quals, plan_.sort_keys))) {
      plan_.sorts_at_once |= changes_later(work);
    }
    return;
  }
  if (!MayChangeBetweenFetches(plan_.quals)) return;
  watch_ = CursorWatch::Of(&node_->ss.ps, CursorWatch::Settings::kAll);
  for (int place = 0; place < list_length(plan_.quals); ++place) {
    if (watch_->Add(ExprAt(plan_.quals, place))) continue;
    plan_.batch_quals = std::min(plan_.batch_quals, place);
    plan_.unjudged_qual_places = lappend_int(plan_.unjudged_qual_places, place);
  }
}

void ScanExecution::Start() {
  if (!output_) {
    const pg::ContextScope scope(node_->ss.ps.state->es_query_cxt);
    pg::Call([&] { PrepareForFetches(); });
  }
  BlockScan& blocks = Blocks();
  blocks.Start(shared_);
  if (!output_) {
    const pg::ContextScope scope(node_->ss.ps.state->es_query_cxt);
    output_.emplace(&node_->ss, plan_);
  }
  output_->Compile(blocks.compiler());
  if (plan_.mode == ScanMode::kOrdered) {
    source_ = MakeOrderedRows(blocks, plan_, *output_, may_go_back_);
  } else if (plan_.mode == ScanMode::kLatest) {
    source_ = MakeLatestRows(blocks, plan_, *output_);
  } else {
    source_ = MakeStoredRows(blocks, plan_, *output_, may_go_back_);
  }
}

TupleTableSlot* ScanExecution::Next() {
  PlanState& state = node_->ss.ps;
  if (!source_) {
    if (is_finished_) return nullptr;
    Start();
    if (watch_ != nullptr) watch_->ForgetRows();
  } else if (watch_ != nullptr && watch_->HasChanged()) {
    source_->Reconsider(state.state->es_direction);
  }
  while (source_->Next(state.state->es_direction)) {
    if (TupleTableSlot* result = output_->Project()) {
      ++counters_[ScanCounters::kKept];
      if (watch_ != nullptr) watch_->NoteRow();
      return result;
    }
    ++counters_[ScanCounters::kFiltered];
    InstrCountFiltered1(&state, 1);
    CHECK_FOR_INTERRUPTS();
  }
  ExecClearTuple(node_->ss.ss_ScanTupleSlot);
  if (may_go_back_) {
    Blocks().Report();
  } else {
    Finish();
  }
  return nullptr;
}

void ScanExecution::Finish() {
  Stop();
  is_finished_ = true;
  // Of a thousand partitions, only the one being read should hold memory. A scan that has been
  // restarted once will be again, and keeps what it knows of the table.
  if (std::exchange(has_finished_before_, true)) return;
  if (output_) output_->FreeCompiled();
  Blocks().compiler().Reset();
  blocks_.reset();
}

void ScanExecution::Stop() {
  is_finished_ = false;
  if (!source_) return;
  source_->Close();
  source_.reset();
  Blocks().Report();
}

std::unique_ptr<ScanLane> ScanExecution::TakeLane() {
  if (lanes_.empty()) {
    lanes_.reserve(++lanes_made_);
    return std::make_unique<ScanLane>(&node_->ss.ps, table_);
  }
  std::unique_ptr<ScanLane> lane = std::move(lanes_.back());
  lanes_.pop_back();
  lane->batch.ClearInputs();
  lane->compiler.Reset();
  return lane;
}

void ScanExecution::End() {
  Stop();
  if (is_worker_) shared_->AddWorkerCounters(counters_);
}

void ScanExecution::ShareAsLeader(void* memory, dsm_segment* segment) {
  if (segment == nullptr) return;
  shared_ = new (memory) SharedScan(Blocks().blocks());
  // A node's shutdown callback comes before the workers have finished; this comes after.
  pg::Call([&] { on_dsm_detach(segment, CollectWorkerCounters, PointerGetDatum(this)); });
  segment_ = segment;
}

void ScanExecution::ShareAsWorker(void* memory) {
  shared_ = static_cast<SharedScan*>(memory);
  is_worker_ = true;
}

void ScanExecution::CollectWorkerCounters(dsm_segment* /*segment*/, Datum execution) {
  auto* self = reinterpret_cast<ScanExecution*>(DatumGetPointer(execution));
  self->worker_counters_.Add(self->shared_->worker_counters());
  self->shared_ = nullptr;
  self->segment_ = nullptr;
}

ScanCounters ScanExecution::Counters() const {
  ScanCounters all = counters_;
  all.Add(worker_counters_);
  all.Balance();
  return all;
}

}  // namespace columnar
