#pragma once

// How a scan uses a table's inverted indexes. Everything here throws rather than jumps, holds no
// lock or pin between calls, and has a destructor that does not call PostgreSQL.

#include <memory>
#include <string>
#include <vector>

#include "pg/postgres.h"
#include "text/row_set.h"

namespace columnar {

// The quals that one segment's index parts answer. It searches only the parts of the index that
// cover the rows asked for, and remembers them, so ask block by block and in any order.
class SegmentSearch {
 public:
  virtual ~SegmentSearch() = default;

  // Sets `candidates` to those of the `rows` rows from `first_row` that may pass every qual,
  // numbered from 0. The index knows nothing of deleted rows.
  virtual void Select(uint32_t first_row, uint32_t rows, RowSet& candidates) = 0;

  // Whether every candidate of the last Select is known to pass the qual at that place in the list
  // given to IndexFilter::Create. The scan must evaluate the others.
  virtual bool Settles(int qual) const = 0;
};

class IndexFilter {
 public:
  // `quals` are a scan's implicitly ANDed expressions, whose Vars have the table's attribute
  // numbers. Those that must wait for row-level security go through a ShieldedSearch.
  // Parameters and stable functions are evaluated now, through `parent` and its expression context:
  // call this at the first fetch, and again after a rescan. The indexes stay locked until the
  // transaction ends, and the table must outlive the filter.
  //
  // Null if the indexes answer none of the quals, or columnar.enable_inverted_index is off.
  static std::unique_ptr<IndexFilter> Create(Relation table, List* quals, PlanState* parent);

  virtual ~IndexFilter() = default;

  // Null if no index has a usable part for the segment. The result must not outlive the filter.
  virtual std::unique_ptr<SegmentSearch> Search(uint64_t segment_id, uint32_t segment_rows) = 0;

  // Whether searching, or checking a row that is only a candidate, might raise an error.
  virtual bool CanFailOnRows() const = 0;

  // Bytes read from the indexes so far.
  virtual uint64_t bytes_read() const = 0;
};

// For the planner: whether the table's indexes narrow this qual, and whether they normally settle
// it, so that the scan need not read its columns.
enum class IndexAnswer : uint8_t { kNone, kNarrows, kSettles };
IndexAnswer HowIndexesAnswer(Relation table, Expr* qual);

// For EXPLAIN, with or without ANALYZE. Prints "Inverted Index" with the names of the indexes used,
// and "Search Tokens" for each MATCH predicate in `quals`, indexed or not.
void ExplainSearch(Relation table, List* quals, ExplainState* explain);

}  // namespace columnar
