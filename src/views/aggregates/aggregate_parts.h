#pragma once

// An aggregate is stored as parts: simpler aggregates whose results for two sets of rows can be
// merged. avg(x) is count(x) and sum(x). Equal parts are equal() nodes, whichever aggregate they
// came from. How an aggregate is split is part of the stored format.

#include "pg/postgres.h"

namespace columnar {

// The parts of `aggregate`, as Aggrefs over the same input. NIL if it has DISTINCT or ORDER BY, or
// no combine function.
List* SplitAggregate(const Aggref* aggregate);

// The aggregate that merges `values`, an expression holding results of `part`.
Aggref* MergePart(const Aggref* part, Expr* values);

// What `aggregate` returns, given MergePart of each of SplitAggregate's parts, in order.
Expr* FinishAggregate(const Aggref* aggregate, const List* merged_parts);

// count(*), the first part of every view.
Aggref* MakeRowCount();

// Whether `part` is columnar.partial_state(aggregate, NULL::state, arguments...), which stands for
// the transition state of an aggregate that has no simpler parts.
bool IsPartialState(const Aggref* part);

// What `part` returns for a group of one row, as an expression over that row; null if there is
// none.
Expr* PartOfOneRow(const Aggref* part);

// Whether rows can be taken out of `part` exactly, by adding its negative.
bool IsSubtractable(const Aggref* part);

}  // namespace columnar
