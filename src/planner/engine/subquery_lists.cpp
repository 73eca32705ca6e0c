#include "planner/engine/subquery_lists.h"

#include "executor/compile/kernels.h"
#include "executor/engine/columns.h"
#include "executor/expression_shapes.h"
#include "executor/scan/scan_node.h"
#include "executor/scan/scan_plan.h"
#include "planner/engine/plan_inputs.h"

namespace columnar {
namespace {

// A list fails past 1 GB, so it must not hold what the hash table would have held only once.
Plan* WithoutRepeats(Plan* input, const OpExpr* equality) {
  // Not the type's own equality: citext, say, may be compared as text.
  Oid sameness = InvalidOid;
  if (!get_compatible_hash_operators(equality->opno, nullptr, &sameness))
    elog(ERROR, "could not find compatible hash operator for operator %u", equality->opno);
  Agg* distinct = makeNode(Agg);
  distinct->plan = *input;
  NodeSetTag(distinct, T_Agg);
  distinct->plan.targetlist = MakeTargetList(
      ListOf({ColumnVariable(0, linitial_node(TargetEntry, input->targetlist)->expr)}));
  distinct->plan.qual = distinct->plan.initPlan = NIL;
  distinct->plan.lefttree = input;
  distinct->plan.righttree = nullptr;
  distinct->aggstrategy = AGG_HASHED;
  distinct->numCols = 1;
  distinct->grpColIdx = PallocCopy<AttrNumber>(1);
  distinct->grpOperators = PallocCopy(sameness);
  distinct->grpCollations = PallocCopy(equality->inputcollid);
  distinct->numGroups = clamp_cardinality_to_long(input->plan_rows);
  return &distinct->plan;
}

class SubqueryLister {
 public:
  explicit SubqueryLister(PlannedStmt* statement) : statement_(statement) {
    while (list_length(lists_) < list_length(statement->subplans))
      lists_ = lappend(lists_, nullptr);
  }

  List* init_plans() const { return init_plans_; }

  void Visit(Plan* plan) {
    check_stack_depth();
    ForEachInput(plan, [&](Plan*& input) { Visit(input); });
    if (!IsColumnarScan(plan)) return;
    ScanPlan scan = LoadScanPlan(castNode(CustomScan, plan));
    const int known = scan.batch_quals;
    // Row by row, each test would walk the whole list.
    for (; scan.batch_quals < list_length(scan.quals); ++scan.batch_quals) {
      ListCell* cell = list_nth_cell(scan.quals, scan.batch_quals);
      if (!RunsOnBatchesOnceListed(AsExpr(lfirst(cell)))) break;
      lfirst(cell) = ReplaceNodes(lfirst(cell), [&](Node* node) {
        return IsA(node, SubPlan) ? TestOfList(castNode(SubPlan, node)) : nullptr;
      });
    }
    if (scan.batch_quals > known) StoreScanPlan(scan, castNode(CustomScan, plan));
  }

 private:
  Plan* PlanOf(const SubPlan* subquery) const {
    return static_cast<Plan*>(list_nth(statement_->subplans, subquery->plan_id - 1));
  }

  bool RunsOnBatchesOnceListed(Expr* test) const {
    check_stack_depth();
    if (IsListableSubquery(AsNode(test)))
      return bms_is_empty(PlanOf(castNode(SubPlan, test))->extParam);
    if (!IsA(test, BoolExpr)) return CanRunOnBatches(test);
    for (Expr* operand : Each<Expr*>(castNode(BoolExpr, test)->args)) {
      if (!RunsOnBatchesOnceListed(operand)) return false;
    }
    return true;
  }

  Expr* TestOfList(const SubPlan* subquery) {
    const OpExpr* equality = castNode(OpExpr, subquery->testexpr);
    void*& list = lfirst(list_nth_cell(lists_, subquery->plan_id - 1));
    if (list == nullptr) list = AddList(subquery);
    ScalarArrayOpExpr* test = makeNode(ScalarArrayOpExpr);
    test->opno = equality->opno;
    test->opfuncid = get_opcode(equality->opno);
    test->useOr = true;
    test->inputcollid = equality->inputcollid;
    test->args = ListOf({linitial(equality->args), Copy(AsNode(list))});
    if (!subquery->unknownEqFalse) return &test->xpr;
    // It may have been an EXISTS, which is never NULL.
    BooleanTest* is_true = makeNode(BooleanTest);
    is_true->arg = &test->xpr;
    is_true->booltesttype = IS_TRUE;
    return &is_true->xpr;
  }

  // Other nodes may go on running the subquery, and an InitPlan does not rewind what it reads. So
  // this is the InitPlan of SELECT ARRAY(subquery).
  Param* AddList(const SubPlan* subquery) {
    Plan* values = WithoutRepeats(PlanOf(subquery), castNode(OpExpr, subquery->testexpr));
    lfirst(list_nth_cell(statement_->subplans, subquery->plan_id - 1)) = values;
    SubPlan* array = Copy(subquery);
    array->subLinkType = ARRAY_SUBLINK;
    array->testexpr = nullptr;
    array->paramIds = NIL;
    array->useHashTable = false;
    Result* result = makeNode(Result);
    result->plan.targetlist = MakeTargetList(ListOf({array}));
    result->plan.startup_cost = result->plan.total_cost = values->total_cost;
    result->plan.plan_rows = 1;
    statement_->subplans = lappend(statement_->subplans, result);

    Param* list = makeNode(Param);
    list->paramkind = PARAM_EXEC;
    list->paramid = list_length(statement_->paramExecTypes);
    list->paramtype = TypeOf(array);
    list->paramtypmod = -1;
    list->paramcollid = subquery->firstColCollation;
    statement_->paramExecTypes = lappend_oid(statement_->paramExecTypes, list->paramtype);
    SubPlan* init_plan = Copy(array);
    init_plan->subLinkType = EXPR_SUBLINK;
    init_plan->plan_id = list_length(statement_->subplans);
    init_plan->plan_name = psprintf("InitPlan %d", init_plan->plan_id);
    init_plan->firstColType = list->paramtype;
    init_plan->setParam = lappend_int(NIL, list->paramid);
    init_plans_ = lappend(init_plans_, init_plan);
    return list;
  }

  PlannedStmt* statement_;
  List* lists_ = NIL;  // for each plan of a subquery, the Param of its list or null
  List* init_plans_ = NIL;
};

}  // namespace

bool IsListableSubquery(const Node* node) {
  if (!IsA(node, SubPlan)) return false;
  const auto* subquery = reinterpret_cast<const SubPlan*>(node);
  if (!subquery->useHashTable || subquery->parParam != NIL || !IsA(subquery->testexpr, OpExpr))
    return false;
  const OpExpr* equality = castNode(OpExpr, subquery->testexpr);
  Expr* sought = ExprAt(equality->args, 0);
  return IsA(WithoutRelabel(ExprAt(equality->args, 1)), Param) && DependsOnRow(sought) &&
         CanRunOnBatches(sought) && HasKernelForLists(equality->opno, equality->inputcollid) &&
         OidIsValid(get_array_type(subquery->firstColType));
}

List* ListSubqueriesOfScans(PlannedStmt* statement) {
  // Rechecks of changed rows go row by row.
  if (statement->subplans == NIL || statement->hasModifyingCTE || statement->rowMarks != NIL ||
      statement->commandType != CMD_SELECT) {
    return NIL;
  }
  SubqueryLister lister(statement);
  for (Plan* plan : Each<Plan*>(list_copy(statement->subplans))) {
    // A worker would lack the lists.
    if (plan != nullptr && !(statement->parallelModeNeeded && plan->parallel_safe))
      lister.Visit(plan);
  }
  lister.Visit(statement->planTree);
  return lister.init_plans();
}

}  // namespace columnar
