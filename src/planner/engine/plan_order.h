#pragma once

// The order of a finished plan node's rows, which only its paths knew. Everything here may jump.

#include "pg/nodes.h"

namespace columnar {

struct SortedColumn {
  Bitmapset* places;  // in the target list, from 1, of columns that are equal
  SortGroupClause* clause;
  Oid collation;
};

// A list of SortedColumns: as many leading ones as can be told. An Append is taken to be ordered,
// so ask only about a node whose parent relies on its order.
List* OrderOf(const Plan* plan);

// The leading ones of an order that are among `places`, each at one of those.
List* OrderWithin(const List* order, const Bitmapset* places);

// The node without the sorts that are there only for its parent.
Plan* WithoutSort(Plan* plan);

Bitmapset* PlacesOf(const AttrNumber* columns, int count);

// Whether it is a Sort whose ties are at least the rows that agree in `places`.
bool SortsOnlyBy(const Plan* plan, const Bitmapset* places);

// The input's columns that some of a node's outputs are, as far as they are.
Bitmapset* PlacesBelow(const Plan* plan, const Bitmapset* places);

// The child whose rows it passes on.
Plan* InputOf(const Plan* plan);

}  // namespace columnar
