#include "workload/coverage.h"

#include <algorithm>
#include <cstring>

#include "pg/compat_workload.h"

namespace columnar::workload {
namespace {

bool RunsAQuery(const Node* utility) {
  switch (nodeTag(utility)) {
    case T_CreateTableAsStmt:
    case T_DeclareCursorStmt:
    case T_ExecuteStmt:
    case T_ExplainStmt:
    case T_FetchStmt:
    case T_RefreshMatViewStmt:
      return true;
    default:
      return WorksWithoutPlan(utility);
  }
}

bool IsManagementFunction(Oid function, const Definitions& definitions) {
  if (function < FirstUnpinnedObjectId) return false;
  if (get_func_namespace(function) != definitions.catalog.schema) return false;
  // Not workload_activity and the like, which anyone may call.
  return std::strstr(get_func_name(function), "_workload_") != nullptr &&
         pg::CurrentUserMayExecute(function);
}

bool CallsManagementFunction(const List* targets, const Definitions& definitions) {
  for (int i = 0; i < list_length(targets); ++i) {
    const Expr* value = list_nth_node(TargetEntry, targets, i)->expr;
    if (value != nullptr && IsA(value, FuncExpr) &&
        IsManagementFunction(reinterpret_cast<const FuncExpr*>(value)->funcid, definitions)) {
      return true;
    }
  }
  return false;
}

bool ReadsStatusView(const List* range_table, const Definitions& definitions) {
  for (int i = 0; i < list_length(range_table); ++i) {
    const RangeTblEntry* entry = list_nth_node(RangeTblEntry, range_table, i);
    if (entry->relkind == RELKIND_VIEW &&
        std::ranges::count(definitions.status_views, entry->relid) != 0) {
      return true;
    }
    if (entry->rtekind == RTE_SUBQUERY && entry->subquery != nullptr) {
      check_stack_depth();
      if (ReadsStatusView(entry->subquery->rtable, definitions)) return true;
    }
  }
  return false;
}

Coverage CoverageOfQuery(const List* targets, const List* range_table,
                         const Definitions& definitions) {
  const bool manages = CallsManagementFunction(targets, definitions) ||
                       (ReadsStatusView(range_table, definitions) && superuser());
  return manages ? Coverage::kManagement : Coverage::kCovered;
}

}  // namespace

Coverage CoverageOf(const Node* statement, const Definitions& definitions) {
  if (IsA(statement, Query)) {
    const auto* query = reinterpret_cast<const Query*>(statement);
    return CoverageOfQuery(query->targetList, query->rtable, definitions);
  }
  const auto* plan = reinterpret_cast<const PlannedStmt*>(statement);
  if (plan->commandType != CMD_UTILITY) {
    return CoverageOfQuery(plan->planTree->targetlist, plan->rtable, definitions);
  }
  return RunsAQuery(plan->utilityStmt) ? Coverage::kCovered : Coverage::kNone;
}

bool WorksWithoutPlan(const Node* utility) {
  return IsA(utility, CopyStmt) || IsA(utility, DoStmt) || IsA(utility, CallStmt);
}

}  // namespace columnar::workload
