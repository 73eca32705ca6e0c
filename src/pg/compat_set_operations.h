#pragma once

// Up to PostgreSQL 17 a SetOp has one input, in which a column tells the left side (0) from the
// right (1). From 18 on it has two. Everything here may jump.

#include <utility>

#include "pg/nodes.h"

namespace columnar {

// The place of that column, from 1, in the input of AsGroupingOfBothSides.
inline int PlaceOfSideMark(const SetOp* node) {
#if PG_VERSION_NUM >= 180000
  return list_length(node->plan.lefttree->targetlist) + 1;
#else
  return node->flagColIdx;
#endif
}

#if PG_VERSION_NUM >= 180000
// Gives `plan` the estimates and parameters of `model`, and the outputs of `input` and then `mark`.
inline void PassOnWithMark(const Plan* model, const Plan* input, const void* mark, Plan* plan) {
  const NodeTag tag = nodeTag(plan);
  *plan = *model;
  NodeSetTag(plan, tag);
  plan->lefttree = plan->righttree = nullptr;
  plan->qual = plan->initPlan = NIL;
  plan->parallel_aware = plan->async_capable = false;
  List* outputs = NIL;
  for (TargetEntry* target : Each<TargetEntry*>(input->targetlist))
    outputs = lappend(outputs, makeVarFromTargetEntry(OUTER_VAR, target));
  plan->targetlist = MakeTargetList(lappend(outputs, AsNode(mark)));
}

inline Plan* AppendOfMarkedSides(const SetOp* node) {
  Append* both = makeNode(Append);
  PassOnWithMark(&node->plan, node->plan.lefttree,
                 makeVar(OUTER_VAR, static_cast<AttrNumber>(PlaceOfSideMark(node)), INT4OID, -1,
                         InvalidOid, 0),
                 &both->plan);
  both->plan.plan_rows = node->plan.lefttree->plan_rows + node->plan.righttree->plan_rows;
  for (Plan* side : {node->plan.lefttree, node->plan.righttree}) {
    if (IsA(side, Sort) && side->initPlan == NIL) side = side->lefttree;
    Result* marked = makeNode(Result);
    PassOnWithMark(side, side, MakeValue(INT4OID, Int32GetDatum(list_length(both->appendplans))),
                   &marked->plan);
    marked->plan.lefttree = side;
    both->appendplans = lappend(both->appendplans, marked);
  }
  both->first_partial_plan = list_length(both->appendplans);
  both->part_prune_index = -1;
  return &both->plan;
}
#endif

// A node with the same outputs, which groups the marked rows of both sides by what the SetOp
// compares. The SetOp is left as it is.
inline Agg* AsGroupingOfBothSides(const SetOp* node) {
  Agg* grouping = makeNode(Agg);
  grouping->plan = node->plan;
  NodeSetTag(grouping, T_Agg);
  grouping->aggstrategy = node->strategy == SETOP_HASHED ? AGG_HASHED : AGG_SORTED;
  grouping->numCols = node->numCols;
  grouping->numGroups = node->numGroups;
#if PG_VERSION_NUM >= 180000
  grouping->grpColIdx = node->cmpColIdx;
  grouping->grpCollations = node->cmpCollations;
  grouping->grpOperators = node->cmpOperators;
  grouping->plan.lefttree = AppendOfMarkedSides(node);
  grouping->plan.righttree = nullptr;
  if (node->strategy == SETOP_HASHED) return grouping;
  // The operators are those of an order, on which the parent may rely.
  Sort* sort = makeNode(Sort);
  PassOnWithMark(grouping->plan.lefttree, node->plan.lefttree,
                 llast_node(TargetEntry, grouping->plan.lefttree->targetlist)->expr, &sort->plan);
  sort->plan.lefttree = std::exchange(grouping->plan.lefttree, &sort->plan);
  sort->numCols = node->numCols;
  sort->sortColIdx = node->cmpColIdx;
  sort->sortOperators = node->cmpOperators;
  sort->collations = node->cmpCollations;
  sort->nullsFirst = node->cmpNullsFirst;
  grouping->grpOperators = Allocate<Oid>(node->numCols);
  for (int i = 0; i < node->numCols; ++i)
    grouping->grpOperators[i] = get_equality_op_for_ordering_op(node->cmpOperators[i], nullptr);
#else
  grouping->grpColIdx = node->dupColIdx;
  grouping->grpCollations = node->dupCollations;
  grouping->grpOperators = node->dupOperators;
#endif
  return grouping;
}

}  // namespace columnar
