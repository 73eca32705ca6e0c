#pragma once

// PostgreSQL plans a query as if there were no engine. Then each node that the engine can do better
// is replaced by one of its own. See ../README.md. Everything here may jump.

#include "executor/engine/engine_plan.h"

namespace columnar {

// What a node's parent needs of the order of its rows.
struct OrderNeed {
  enum Kind : uint8_t {
    kNone,
    kClustered,  // the order of PostgreSQL's node, but only among rows that agree in `columns`
    kCustomary,  // nothing relies on it, but people are used to it
    kTotal,
  };

  Kind kind = kTotal;
  Bitmapset* columns = nullptr;  // places in the node's target list, from 1
  // As in EnginePlan; they hold for each value of `limited_columns`, if there are any.
  List* limits = NIL;
  Bitmapset* limited_columns = nullptr;
  bool keeps_ties = false;
};

// Where a node stands in the plan.
struct PlanPlace {
  OrderNeed need;
  bool is_in_engine = false;  // its parent would take batches from it
  bool is_rescanned = false;
  Bitmapset* varying = nullptr;  // the parameters that change between those scans
  bool is_rechecked = false;     // its rows may be locked or changed
  bool may_stop_early = false;
  bool may_read_ahead = false;
  bool is_fetched_in_parts = false;  // by a cursor, with no node above that reads it to the end
  bool* uses_engine = nullptr;       // of the statement

  // For an input of an engine node.
  PlanPlace Below(OrderNeed below, bool keeps_result = false) const;
  // Whether each rescan gives the same rows, which PostgreSQL's sorts and hash tables would keep.
  bool Repeats(const Plan* plan) const {
    return is_rescanned && !bms_overlap(plan->extParam, varying);
  }
};

// Returns the node, or what replaces it, with all below it converted.
Plan* ConvertPlan(Plan* plan, const PlanPlace& place);

void UseEngineIn(PlannedStmt* statement, const Query* query, int cursor_options);

// What a converter of one kind of node gives: the replacement, or why there is none.
struct Conversion {
  Plan* plan = nullptr;
  const char* obstacle = nullptr;
};

Conversion ConvertGrouping(Plan* plan, const PlanPlace& place);  // Agg and Group
Conversion ConvertUnique(Plan* plan, const PlanPlace& place);
Conversion ConvertSetOperation(Plan* plan, const PlanPlace& place);
Conversion ConvertSort(Plan* plan, const PlanPlace& place);
Conversion ConvertJoin(Plan* plan, const PlanPlace& place);
Conversion ConvertWindow(Plan* plan, const PlanPlace& place);
Conversion ConvertExpansion(Plan* plan, const PlanPlace& place);  // NestLoop and ProjectSet

// A Unique that keeps the first row of each group, as a window that numbers the rows.
Plan* ConvertFirstRows(Unique* unique, const PlanPlace& place);

}  // namespace columnar
