// A view's definition, in the form that the planner gives a query's expressions.
#pragma once

#include "functions/bucket.h"
#include "views/continuous_view.h"

namespace columnar::rewrite {

// A key, a part, or one of the conditions of the view's WHERE.
struct ViewTerm {
  Expr* expression;
  int column;               // among the keys and then the parts, from 0
  bool is_mutable;          // its value depends on the time zone
  bool depends_on_formats;  // or on other settings, and then it is of no use

  // The rest is for keys.
  // Equal values can differ, as 1.0 and 1.00 do, and a state holds only one of them.
  bool is_loose;
  bool is_bucket;
  Bucket bucket;  // in the view's time zone
};

// Of all its terms.
List* ExpressionsOf(const ViewShape& shape);

}  // namespace columnar::rewrite

namespace columnar {

struct ViewShape {
  Index varno;
  const char* never;       // why it cannot stand in for its table, or null
  bool includes_children;  // the table's partitions or inheritors
  List* keys;              // ViewTerm, as are the next two
  List* parts;
  List* filters;
  Bitmapset* columns;  // that the keys and parts use, as pull_varattnos gives them
  ViewShape* next;     // for another varno
};

}  // namespace columnar

namespace columnar::rewrite {

// The shape for a query whose table is range table entry `varno`. It is kept with the view.
const ViewShape& ShapeOfView(const ContinuousView& view, Index varno);

}  // namespace columnar::rewrite
