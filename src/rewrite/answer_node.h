// The top node of a rewritten query. It presents its input's columns as the query's own groups and
// aggregates, so that nothing above it changes, and applies HAVING.
#pragma once

#include "pg/postgres.h"

namespace columnar::rewrite {

struct AnswerSpec {
  Oid view;
  Plan* input;
  List* columns;    // the expression that each column of the input stands for
  List* functions;  // OIDs of what the query would have called, and so needs the right to
  List* tables;     // OIDs of what it would have read
};

Plan* MakeAnswerNode(const AnswerSpec& spec, List* target_list, List* having);

void RegisterAnswerNode();

// Fills the first `count` columns of a node's scan slot, which it leaves empty, from `row`.
void CopyIntoScanSlot(CustomScanState* node, TupleTableSlot* row, int count);

// The node's output for the values in its scan slot, or null if its condition rejects them.
TupleTableSlot* ProjectScanSlot(CustomScanState* node);

}  // namespace columnar::rewrite
