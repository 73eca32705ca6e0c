#pragma once

#include <optional>
#include <vector>

#include "text/part/part_reader.h"
#include "text/search/run_search.h"

namespace columnar {

// A predicate or its negation over one part. A run is searched when its rows are first asked for.
// As in SQL, a NULL row passes neither.
class PartSearch {
 public:
  PartSearch(PartReader& part, RunSearch& search, bool negated)
      : part_(part), search_(search), negated_(negated), runs_(part.runs()) {}

  // Sets `out` to those of the `rows` rows from `first_row` that may pass, numbered from 0. Returns
  // true if all of them do.
  bool Select(uint32_t first_row, uint32_t rows, RowSet& out);

 private:
  Hits SearchRun(const RunReader& run);

  PartReader& part_;
  RunSearch& search_;
  bool negated_;
  std::vector<std::optional<Hits>> runs_;
};

}  // namespace columnar
