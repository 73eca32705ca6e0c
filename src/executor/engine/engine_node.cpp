// The callbacks through which PostgreSQL runs the engine.

#include "executor/engine/engine_node.h"

#include "executor/compile/execute_privilege.h"
#include "executor/engine/batch_nodes.h"
#include "executor/engine/engine_run.h"
#include "executor/engine/explain_engine.h"
#include "executor/expression_shapes.h"
#include "executor/scan/scan_node.h"
#include "executor/scan/scan_plan.h"
#include "pg/memory.h"
#include "pg/starting_user.h"

namespace columnar {
namespace {

constexpr char kEngineName[] = "ColumnarEngine";

EngineState& StateIn(CustomScanState* node) { return *reinterpret_cast<EngineState*>(node); }

void BeginEngine(CustomScanState* node, EState* state, int flags) {
  EngineState& engine = StateIn(node);
  PlanState* own = &node->ss.ps;
  engine.plan = LoadEnginePlan(castNode(CustomScan, own->plan));
  engine.flags = flags;
  pg::NoteStartingUser(state);
  flags &= ~(EXEC_FLAG_REWIND | EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK);
  outerPlanState(own) = ExecInitNode(outerPlan(own->plan), state, flags);
  innerPlanState(own) = ExecInitNode(innerPlan(own->plan), state, flags);
  CheckExecutePrivileges(
      ListOf({engine.plan.leaves, engine.plan.key_conditions, engine.plan.conditions}));
}

TupleTableSlot* NextEngineRow(CustomScanState* node) {
  EngineState& engine = StateIn(node);
  return pg::Entry([&] {
    // Made after the scans below, it is destroyed before them on abort.
    if (engine.run == nullptr)
      engine.run = pg::NewInContext<EngineRun>(node->ss.ps.state->es_query_cxt, engine);
    return engine.run->Next();
  });
}

template <void (EngineRun::*kMethod)()>
void TellRun(CustomScanState* node) {
  EngineRun* run = StateIn(node).run;
  if (run != nullptr) pg::Entry([run] { (run->*kMethod)(); });
}

void EndEngine(CustomScanState* node) {
  TellRun<&EngineRun::Discard>(node);
  ExecEndNode(outerPlanState(node));
  ExecEndNode(innerPlanState(node));
}

void RestartEngine(CustomScanState* node) {
  EngineRun* run = StateIn(node).run;
  if (run != nullptr && node->ss.ps.chgParam == nullptr &&
      pg::Entry([run] { return run->Rewind(); }))
    return;
  TellRun<&EngineRun::Discard>(node);
  for (PlanState* child : {outerPlanState(node), innerPlanState(node)}) {
    if (child != nullptr && child->chgParam == nullptr) ExecReScan(child);
  }
}

constexpr CustomExecMethods kEngineExecMethods = [] {
  CustomExecMethods methods{};
  methods.CustomName = kEngineName;
  methods.BeginCustomScan = BeginEngine;
  methods.ExecCustomScan = NextEngineRow;
  methods.EndCustomScan = EndEngine;
  methods.ReScanCustomScan = RestartEngine;
  methods.MarkPosCustomScan = TellRun<&EngineRun::Mark>;
  methods.RestrPosCustomScan = TellRun<&EngineRun::Restore>;
  methods.ShutdownCustomScan = TellRun<&EngineRun::Report>;
  methods.ExplainCustomScan = ExplainEngineNode;
  return methods;
}();

Node* CreateEngineState(CustomScan* /*plan*/) {
  auto* state = new (palloc(sizeof(EngineState))) EngineState{};
  NodeSetTag(state, T_CustomScanState);
  state->base.methods = &kEngineExecMethods;
  return AsNode(state);
}

}  // namespace

const CustomScanMethods kEngineMethods = {kEngineName, CreateEngineState};

bool GivesBatches(const Plan* plan) {
  if (plan->parallel_aware) return false;
  if (IsA(plan, Append)) return reinterpret_cast<const Append*>(plan)->nasyncplans == 0;
  if (IsColumnarScan(plan)) {
    const ScanPlan scan = LoadScanPlan(reinterpret_cast<const CustomScan*>(plan));
    if (scan.mode != ScanMode::kRows || scan.batch_quals < list_length(scan.quals)) return false;
  } else if (IsEngineNode(plan)) {
    if (LoadEnginePlan(reinterpret_cast<const CustomScan*>(plan)).keeps_result) return false;
  } else if (IsA(plan, Result)) {
    if (plan->lefttree == nullptr ||
        reinterpret_cast<const Result*>(plan)->resconstantqual != nullptr)
      return false;
  } else if (BatchNodeOf(plan) != nullptr) {
    if (AnyNode(ListOf({plan->targetlist, plan->qual}),
                [](Node* node) { return IsA(node, Var) && castNode(Var, node)->varattno <= 0; }))
      return false;
  } else if (!IsA(plan, SubqueryScan)) {
    return false;
  }
  return CanRunOnBatches(AsExpr(plan->targetlist)) && CanRunOnBatches(AsExpr(plan->qual));
}

}  // namespace columnar
