// Whether a view holds what a query needs, and how the answer follows from its states.
#pragma once

#include "rewrite/grouped_query.h"
#include "rewrite/view_shape.h"

namespace columnar::rewrite {

// How one part of one of the query's aggregates is merged from a part that the view stores.
struct PartRecipe {
  const Aggref* part;
  const ViewTerm* stored;
  // Expressions over the keys, or null.
  Expr* filter;           // only these states count
  Expr* factor;           // the part is the sum of this, and `stored` is the number of rows
  Expr* conversion;       // the part as an expression over `stored`, if it is not that itself
  const ViewTerm* least;  // another part that the conversion reads, or null
};

struct AggregateRecipe {
  const QueryAggregate* aggregate;
  // PartRecipe. NIL if the aggregate ignores duplicates and takes only keys, and so runs unchanged.
  List* parts;
};

struct ViewMatch {
  const GroupedQuery* query;
  const ContinuousView* view;
  const ViewShape* shape;

  List* keys;   // the ViewTerms that are used as they are
  List* parts;  // ViewTerm; the first is the number of rows

  // The bucket key that time is split by, or null if there is no need. See BucketCoverage.
  const ViewTerm* axis;
  List* buckets;       // the query's Buckets that are derived from it
  List* cuts;          // TimeBound: comparisons of the time elsewhere than as a filter on all rows
  List* bounds;        // TimeBound
  List* time_filters;  // the filters that bound the time, or say that it is not NULL

  List* gates;        // the filters that are the same for every row
  List* key_filters;  // the other filters, less those that the view has applied
  List* aggregates;   // AggregateRecipe
  bool needs_zone;    // the match holds only in the view's time zone
};

// The expressions that are derived from the axis: the buckets, and then the cuts.
List* TimeColumnsOf(const ViewMatch& match);

// Whether the aggregate is the same if some of its rows come several times.
bool IgnoresDuplicates(const Aggref* aggregate);

// Why not, in plain words. `words` may hold one %s, which stands for `culprit`.
struct Mismatch {
  const char* words = nullptr;
  const void* culprit = nullptr;
};

bool MatchView(const GroupedQuery& query, const ContinuousView& view, ViewMatch* match,
               Mismatch* mismatch);

}  // namespace columnar::rewrite
