#pragma once

#include <memory>
#include <vector>

#include "index/index_filter.h"
#include "index/indexed_column.h"
#include "text/search/run_search.h"

namespace columnar {

// The rows for which a qual is true, in terms of index searches. Negations are pushed down to the
// searches, which keeps SQL's three-valued logic.
struct Condition {
  enum class Kind : uint8_t {
    kUnknown,  // any row may pass
    kAnd,
    kOr,
    kSearch,
  };

  Kind kind = Kind::kUnknown;
  IndexAnswer answer = IndexAnswer::kNone;
  std::vector<Condition> children;

  const IndexedColumn* column = nullptr;
  // Null only without a plan state, for a value that is not known yet.
  std::unique_ptr<RunSearch> search;
  bool negated = false;

  // Whether it has a part that runs unknown code, on the index's values or on candidates.
  bool CanFailOnRows() const;
  // Adds the columns that it searches to `columns`, unless they are there.
  void ListColumns(std::vector<const IndexedColumn*>& columns) const;
};

// `settles` says whether the search is mostly sure of its rows.
Condition SearchCondition(const IndexedColumn& column, std::unique_ptr<RunSearch> search,
                          bool negated, bool settles = true);

// The result points into `columns`. Without a `parent`, it is only good for its answer and its
// columns. Throws rather than jumps.
Condition TranslateQual(Expr* qual, const std::vector<IndexedColumn>& columns, PlanState* parent);

}  // namespace columnar
