#include "text/search/part_search.h"

#include <algorithm>

namespace columnar {

bool PartSearch::Select(uint32_t first_row, uint32_t rows, RowSet& out) {
  if (uint64_t{first_row} + rows > part_.rows()) part::ThrowDamaged("a part has too few rows");
  out.Reset(rows);
  bool exact = true;
  for (uint32_t done = 0; done < rows;) {
    const uint32_t number = part_.RunOfRow(first_row + done);
    const RunReader run = part_.Run(number);
    RunResult& result = runs_[number];
    if (!result.known) result = SearchRun(run);
    const uint32_t from = first_row + done - run.first_row();
    const uint32_t count = std::min(rows - done, run.rows() - from);
    if (result.rows.size() > 0) {
      out.AddShifted(result.rows, from, count, done);
      exact &= result.exact;
    }
    done += count;
  }
  return exact;
}

PartSearch::RunResult PartSearch::SearchRun(const RunReader& run) {
  RowSet rows;
  rows.Reset(run.rows());
  bool exact = search_.Find(run, rows) || rows.IsEmpty();
  if (negated_) {
    // A row that only may pass the predicate may also pass its negation.
    if (!exact) rows.Reset(run.rows());
    run.AddNullRowsTo(rows);
    rows.Invert();
  }
  if (run.has_unindexed_rows()) {
    run.AddUnindexedRowsTo(rows);
    exact = false;
  }
  return {true, exact, rows.IsEmpty() ? RowSet() : std::move(rows)};
}

}  // namespace columnar
