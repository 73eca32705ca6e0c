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
    std::optional<Hits>& hits = runs_[number];
    if (!hits) hits = SearchRun(run);
    const uint32_t from = first_row + done - run.first_row();
    const uint32_t count = std::min(rows - done, run.rows() - from);
    exact &= hits->CopyTo(from, count, done, out);
    done += count;
  }
  return exact;
}

Hits PartSearch::SearchRun(const RunReader& run) {
  Hits hits = search_.Find(run);
  if (negated_) hits.Negate();
  if (hits.IsEmpty()) {
    hits = Hits(run.rows());
  } else if (run.has_unindexed_rows() || (run.has_null_rows() && !search_.tests_for_null())) {
    Hits decided(run.rows());
    if (!search_.tests_for_null()) run.AddNullRowsTo(decided.Rows(/*are_sure=*/true));
    run.AddUnindexedRowsTo(decided.Rows(/*are_sure=*/true));
    decided.Negate();
    hits.IntersectWith(decided);
  }
  if (run.has_unindexed_rows()) run.AddUnindexedRowsTo(hits.Rows(/*are_sure=*/false));
  return hits;
}

}  // namespace columnar
