#pragma once

#include "text/match_query.h"
#include "text/search/run_search.h"

namespace columnar {

// How a predicate differs from the query that stands for it.
struct SearchCaveats {
  // A row that has the query's tokens may still fail.
  bool only_narrows = false;
  // It may if the text differs from its tokens in these ways.
  uint8_t doubtful_flags = 0;
  // The query is in lower case, and ignores the capitals of the index's terms.
  bool fold_terms = false;
  // If not 0, the search gives up once it has read so many postings for each row, because the scan
  // is then quicker.
  double worth_per_row = 0;
};

// A query, on a part of tokens that was built with the query's analysis.
class TokenSearch : public RunSearch {
 public:
  explicit TokenSearch(QueryNode query, SearchCaveats caveats = {})
      : query_(std::move(query)), caveats_(caveats) {}

  Hits Find(const RunReader& run) override;

 private:
  QueryNode query_;
  SearchCaveats caveats_;
};

}  // namespace columnar
