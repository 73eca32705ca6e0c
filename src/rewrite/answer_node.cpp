#include "rewrite/answer_node.h"

#include <algorithm>

#include "executor/engine/batch_nodes.h"
#include "pg/nodes.h"
#include "pg/starting_user.h"
#include "rewrite/function_rights.h"

namespace columnar::rewrite {
namespace {

enum AnswerField : uint8_t { kAnswerView, kAnswerFunctions, kAnswerTables };

struct AnswerState {
  CustomScanState scan;
  // Held open as a scan would, so that the session cannot truncate or alter them under a cursor.
  List* tables;
};

List*& OpenTables(CustomScanState* node) { return reinterpret_cast<AnswerState*>(node)->tables; }

const List* AnswerOids(const CustomScanState* node, AnswerField field) {
  const List* fields = castNode(CustomScan, node->ss.ps.plan)->custom_private;
  return static_cast<const List*>(list_nth(fields, field));
}

void BeginAnswer(CustomScanState* node, EState* estate, int flags) {
  pg::NoteStartingUser(estate);
  if (const Oid function = FindForbidden(AnswerOids(node, kAnswerFunctions))) {
    aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, get_func_name(function));
  }
  const List* tables = AnswerOids(node, kAnswerTables);
  for (int i = 0; i < list_length(tables); ++i) {
    OpenTables(node) = lappend(OpenTables(node), table_open(list_nth_oid(tables, i), NoLock));
  }
  outerPlanState(node) = ExecInitNode(outerPlan(node->ss.ps.plan), estate, flags);
}

TupleTableSlot* NextAnswer(CustomScanState* node) {
  for (;;) {
    TupleTableSlot* row = ExecProcNode(outerPlanState(node));
    if (TupIsNull(row)) return nullptr;
    ResetExprContext(node->ss.ps.ps_ExprContext);
    CopyIntoScanSlot(node, row, row->tts_tupleDescriptor->natts);
    if (TupleTableSlot* output = ProjectScanSlot(node)) return output;
  }
}

void EndAnswer(CustomScanState* node) {
  ExecEndNode(outerPlanState(node));
  for (Relation table : Each<RelationData*>(OpenTables(node))) table_close(table, NoLock);
}

void RescanAnswer(CustomScanState* node) {
  if (outerPlanState(node)->chgParam == nullptr) ExecReScan(outerPlanState(node));
}

void ExplainAnswer(CustomScanState* node, List* /*ancestors*/, ExplainState* explain) {
  const Oid view = linitial_oid(AnswerOids(node, kAnswerView));
  const char* name = get_rel_name(view);
  if (explain->format == EXPLAIN_FORMAT_TEXT) name = quote_identifier(name);
  ExplainPropertyText("Continuous View", name, explain);
}

CustomExecMethods answer_exec_methods;

Node* CreateAnswerState(CustomScan* /*plan*/) {
  AnswerState* node = PallocCopy(AnswerState{});
  NodeSetTag(node, T_CustomScanState);
  node->scan.methods = &answer_exec_methods;
  return AsNode(node);
}

const CustomScanMethods kAnswerMethods = {"ViewAnswer", CreateAnswerState};

}  // namespace

void CopyIntoScanSlot(CustomScanState* node, TupleTableSlot* row, int count) {
  TupleTableSlot* slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
  slot_getallattrs(row);
  std::copy_n(row->tts_values, count, slot->tts_values);
  std::copy_n(row->tts_isnull, count, slot->tts_isnull);
}

TupleTableSlot* ProjectScanSlot(CustomScanState* node) {
  PlanState& state = node->ss.ps;
  state.ps_ExprContext->ecxt_scantuple = ExecStoreVirtualTuple(node->ss.ss_ScanTupleSlot);
  if (!ExecQual(state.qual, state.ps_ExprContext)) {
    InstrCountFiltered1(node, 1);
    return nullptr;
  }
  return state.ps_ProjInfo != nullptr ? ExecProject(state.ps_ProjInfo) : node->ss.ss_ScanTupleSlot;
}

Plan* MakeAnswerNode(const AnswerSpec& spec, List* target_list, List* having) {
  CustomScan* scan = makeNode(CustomScan);
  scan->methods = &kAnswerMethods;
  scan->flags = CUSTOMPATH_SUPPORT_PROJECTION;
  scan->scan.plan.targetlist = target_list;
  scan->scan.plan.qual = having;
  scan->scan.plan.lefttree = spec.input;
  scan->custom_scan_tlist = MakeTargetList(spec.columns);
  for (List* field : {lappend_oid(NIL, spec.view), spec.functions, spec.tables}) {
    scan->custom_private = lappend(scan->custom_private, field);
  }
  return &scan->scan.plan;
}

void RegisterAnswerNode() {
  answer_exec_methods.CustomName = kAnswerMethods.CustomName;
  answer_exec_methods.BeginCustomScan = BeginAnswer;
  answer_exec_methods.ExecCustomScan = NextAnswer;
  answer_exec_methods.EndCustomScan = EndAnswer;
  answer_exec_methods.ReScanCustomScan = RescanAnswer;
  answer_exec_methods.ExplainCustomScan = ExplainAnswer;
  RegisterCustomScanMethods(&kAnswerMethods);
  RegisterBatchNode({&kAnswerMethods, nullptr});
}

}  // namespace columnar::rewrite
