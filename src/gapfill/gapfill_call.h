#pragma once

// What a call of time_bucket_gapfill asks for. All of this may jump.

#include <string_view>

#include "pg/postgres.h"

namespace columnar::gapfill {

bool IsCallOf(const Node* node, std::string_view symbol);
// In order, with defaults.
List* ArgumentsInOrder(const FuncExpr* call);

// The key of GROUP BY that is such a call, or null.
const SortGroupClause* FindGapfillKey(Query* query);

struct GapfillCall {
  FuncExpr* bucket;  // the same as a call of time_bucket
  List* series;      // the arguments of columnar.gapfill_buckets, from the width on
};

// A start or finish that the call leaves out is taken from the query's conditions.
GapfillCall ReadGapfillCall(const FuncExpr* call, const Query* query);

}  // namespace columnar::gapfill
