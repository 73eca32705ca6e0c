#pragma once

// What the planner tells the executor about one node of the engine. Plain data; the functions may
// raise PostgreSQL errors. Expressions are over the outputs of the node's children, as OUTER_VAR
// and INNER_VAR.

#include "pg/nodes.h"

namespace columnar {

enum class EngineStep : uint8_t { kCollect, kGroup, kSort, kJoin, kWindow, kKeys, kElements };

struct EnginePlan {
  EngineStep step = EngineStep::kCollect;
  bool keeps_result = false;  // for rescans that change no parameter
  // The columns, aggregates and window functions that the target list and the quals name, by
  // INDEX_VAR.
  List* leaves = NIL;

  // kGroup: the keys. kSort: the keys, with a clause for each. kWindow: the partition's and then
  // the order's, likewise. kJoin: those of the outer side. kKeys: the document. kElements: the
  // array.
  List* keys = NIL;
  List* clauses = NIL;
  // kSort: how many keys only bring rows together. kWindow: how many are the partition's.
  int cluster_keys = 0;

  // kGroup: lists of places among the keys.
  List* sets = NIL;
  int expected_groups = 0;

  // kSort: no more rows are fetched than the sum of these, in all or for each value of the first
  // keys.
  List* limits = NIL;
  int limited_keys = 0;
  bool keeps_ties = false;

  // kKeys and kElements: its rows must stay in the order of its input's.
  bool keeps_order = false;

  // kJoin.
  JoinType join_type = JOIN_INNER;
  bool builds_outer = false;
  List* key_conditions = NIL;  // for EXPLAIN
  List* inner_keys = NIL;
  List* conditions = NIL;

  // kWindow.
  int frame_options = 0;
  List* frame_offsets = NIL;  // of the start and the end; null where there is none
  List* moved_keys = NIL;     // likewise, where the engine cannot move the key by the offset itself
  bool range_descends = false;
  bool range_has_nulls_first = false;
};

// Makes the node show and compile its expressions as PostgreSQL's own do.
void StoreEnginePlan(const EnginePlan& plan, CustomScan* node);
EnginePlan LoadEnginePlan(const CustomScan* node);

}  // namespace columnar
