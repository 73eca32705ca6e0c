#include "executor/restatement_node.h"

#include <algorithm>

namespace columnar {
namespace {

constexpr char kRestatementName[] = "ColumnarResult";

void BeginRestatement(CustomScanState* node, EState* state, int flags) {
  outerPlanState(node) = ExecInitNode(outerPlan(node->ss.ps.plan), state, flags);
}

TupleTableSlot* NextRestatedRow(CustomScanState* node) {
  PlanState& state = node->ss.ps;
  TupleTableSlot* restated = node->ss.ss_ScanTupleSlot;
  for (;;) {
    TupleTableSlot* row = ExecProcNode(outerPlanState(node));
    if (TupIsNull(row)) return nullptr;
    slot_getallattrs(row);
    ExecClearTuple(restated);
    std::copy_n(row->tts_values, row->tts_nvalid, restated->tts_values);
    std::copy_n(row->tts_isnull, row->tts_nvalid, restated->tts_isnull);
    ResetExprContext(state.ps_ExprContext);
    state.ps_ExprContext->ecxt_scantuple = ExecStoreVirtualTuple(restated);
    if (ExecQual(state.qual, state.ps_ExprContext)) {
      return state.ps_ProjInfo != nullptr ? ExecProject(state.ps_ProjInfo) : restated;
    }
    InstrCountFiltered1(node, 1);
  }
}

void EndRestatement(CustomScanState* node) { ExecEndNode(outerPlanState(node)); }

void RestartRestatement(CustomScanState* node) {
  // A plan whose parameters have changed restarts by itself.
  if (outerPlanState(node)->chgParam == nullptr) ExecReScan(outerPlanState(node));
}

constexpr CustomExecMethods kRestatementExecMethods = [] {
  CustomExecMethods methods{};
  methods.CustomName = kRestatementName;
  methods.BeginCustomScan = BeginRestatement;
  methods.ExecCustomScan = NextRestatedRow;
  methods.EndCustomScan = EndRestatement;
  methods.ReScanCustomScan = RestartRestatement;
  return methods;
}();

Node* CreateRestatementState(CustomScan* /*plan*/) {
  CustomScanState* state = makeNode(CustomScanState);
  state->methods = &kRestatementExecMethods;
  return reinterpret_cast<Node*>(state);
}

}  // namespace

const CustomScanMethods kRestatementMethods = {kRestatementName, CreateRestatementState};

}  // namespace columnar
