#pragma once

// Looks functions up for the planner's hooks. All of this may jump.

#include <string_view>

#include "pg/postgres.h"

namespace columnar::pg {

// The symbol of a function in C, which only a superuser can declare; empty for any other.
std::string_view CSymbolOf(Oid function);

// A function of that name and symbol, in any schema; InvalidOid if there is none.
Oid FindCFunction(const char* name, std::string_view symbol);

// The planner inlines simple set-returning SQL functions only after our hooks have run. This lets a
// hook look into them first.
class FunctionInliner {
 public:
  static bool MayApplyTo(const RangeTblEntry* entry) {
    if (entry->rtekind != RTE_FUNCTION || list_length(entry->functions) != 1) return false;
    Node* call = linitial_node(RangeTblFunction, entry->functions)->funcexpr;
    return IsA(call, FuncExpr) && castNode(FuncExpr, call)->funcretset &&
           castNode(FuncExpr, call)->funcid >= FirstUnpinnedObjectId;
  }

  // What the planner would put in place of such an entry of `query`, or null.
  Query* BodyOf(const RangeTblEntry* entry, Query* query);
  static void Replace(RangeTblEntry* entry, Query* body);

  // Makes the plan depend on the functions that were looked into.
  void AddDependenciesTo(PlannedStmt* plan) const {
    if (dependencies_ == nullptr) return;
    plan->invalItems = list_concat(plan->invalItems, dependencies_->invalItems);
    plan->dependsOnRole |= dependencies_->dependsOnRole;
  }

 private:
  PlannerGlobal* dependencies_ = nullptr;
};

}  // namespace columnar::pg
