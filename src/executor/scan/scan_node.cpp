// The callbacks through which PostgreSQL runs a columnar scan.

#include "executor/scan/scan_node.h"

#include <cstdlib>
#include <utility>

#include "executor/scan/explain.h"
#include "executor/scan/scan_execution.h"
#include "pg/memory.h"
#include "pg/starting_user.h"

namespace columnar {
namespace {

constexpr char kNodeName[] = "ColumnarScan";

struct ScanNodeState {
  CustomScanState base;
  ScanExecution* execution;
};

ScanExecution*& ExecutionIn(CustomScanState* node) {
  return reinterpret_cast<ScanNodeState*>(node)->execution;
}

// After a concurrent update, PostgreSQL runs the plan again on single rows that it supplies, in
// slots of the table's own kind.
bool RechecksOneRow(const CustomScanState* node) {
  const EPQState* recheck = node->ss.ps.state->es_epq_active;
  if (recheck == nullptr) return false;
  const Index place = reinterpret_cast<const Scan*>(node->ss.ps.plan)->scanrelid - 1;
  return recheck->relsubs_slot[place] != nullptr || recheck->relsubs_rowmark[place] != nullptr ||
         recheck->relsubs_done[place];
}

TupleTableSlot* Recheck(CustomScanState* node) {
  return ExecScan(
      &node->ss, [](ScanState*) -> TupleTableSlot* { return nullptr; },
      [](ScanState*, TupleTableSlot*) { return true; });
}

// glibc returns free memory beyond 128 kB to the system, and a short query would spend a third of
// its time getting it back. Freeing one large block makes that limit twice its size; mallopt would
// also keep the limit from growing further.
void KeepMemoryOfShortQueries() {
  constexpr size_t kBlockBytes = size_t{1} << 20;
  static bool is_kept = false;
  if (std::exchange(is_kept, true)) return;
  void* volatile block = std::malloc(kBlockBytes);
  std::free(block);
}

void BeginScan(CustomScanState* node, EState* state, int flags) {
  pg::NoteStartingUser(state);
  KeepMemoryOfShortQueries();
  ExecutionIn(node) =
      pg::Entry([&] { return pg::NewInContext<ScanExecution>(state->es_query_cxt, node, flags); });
  PlanState& plan_state = node->ss.ps;
  if (state->es_epq_active == nullptr) return;
  plan_state.scanopsfixed = false;
  plan_state.qual = ExecInitQual(plan_state.plan->qual, &plan_state);
  ExecAssignProjectionInfo(&plan_state, node->ss.ss_ScanTupleSlot->tts_tupleDescriptor);
}

TupleTableSlot* NextRow(CustomScanState* node) {
  if (RechecksOneRow(node)) return Recheck(node);
  return pg::Entry([node] { return ExecutionIn(node)->Next(); });
}

void EndScan(CustomScanState* node) {
  pg::Entry([node] { ExecutionIn(node)->End(); });
}

void RestartScan(CustomScanState* node) {
  pg::Entry([node] { ExecutionIn(node)->Stop(); });
  ExecScanReScan(&node->ss);
}

Size EstimateShared(CustomScanState* node, ParallelContext* /*context*/) {
  return pg::Entry([node] { return ExecutionIn(node)->SharedBytes(); });
}

void InitializeShared(CustomScanState* node, ParallelContext* context, void* memory) {
  pg::Entry([&] { ExecutionIn(node)->ShareAsLeader(memory, context->seg); });
}

void ReinitializeShared(CustomScanState* node, ParallelContext* /*context*/, void* /*memory*/) {
  ExecutionIn(node)->ResetShared();
}

void AttachWorker(CustomScanState* node, shm_toc* /*contents*/, void* memory) {
  ExecutionIn(node)->ShareAsWorker(memory);
}

void ExplainNode(CustomScanState* node, List* ancestors, ExplainState* explain) {
  pg::Entry([&] { ExplainScan(*ExecutionIn(node), &node->ss.ps, ancestors, explain); });
}

constexpr CustomExecMethods kExecMethods = [] {
  CustomExecMethods methods{};
  methods.CustomName = kNodeName;
  methods.BeginCustomScan = BeginScan;
  methods.ExecCustomScan = NextRow;
  methods.EndCustomScan = EndScan;
  methods.ReScanCustomScan = RestartScan;
  methods.EstimateDSMCustomScan = EstimateShared;
  methods.InitializeDSMCustomScan = InitializeShared;
  methods.ReInitializeDSMCustomScan = ReinitializeShared;
  methods.InitializeWorkerCustomScan = AttachWorker;
  methods.ExplainCustomScan = ExplainNode;
  return methods;
}();

Node* CreateScanState(CustomScan* /*plan*/) {
  auto* state = static_cast<ScanNodeState*>(palloc0(sizeof(ScanNodeState)));
  NodeSetTag(state, T_CustomScanState);
  state->base.methods = &kExecMethods;
  return reinterpret_cast<Node*>(state);
}

}  // namespace

const CustomScanMethods kScanMethods = {kNodeName, CreateScanState};

ScanExecution* ExecutionOf(PlanState* node) {
  if (!IsA(node, CustomScanState)) return nullptr;
  CustomScanState* scan = castNode(CustomScanState, node);
  return scan->methods == &kExecMethods ? ExecutionIn(scan) : nullptr;
}

}  // namespace columnar
