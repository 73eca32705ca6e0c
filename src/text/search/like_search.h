#pragma once

#include <vector>

#include "text/search/like_pieces.h"
#include "text/search/run_search.h"

namespace columnar {

// LIKE or ILIKE on an index of tokens: the rows that have a term for each piece of the pattern.
class LikeSearch : public RunSearch {
 public:
  // `pieces` is not empty.
  LikeSearch(std::vector<LikePiece> pieces, bool ignore_case, const Analysis& analysis)
      : pieces_(std::move(pieces)),
        ignore_case_(ignore_case),
        must_fold_terms_(ignore_case && !analysis.lower_case()) {}

  bool Find(const RunReader& run, RowSet& rows) override;

 private:
  // Returns whether any of the terms was recased.
  bool FindPiece(const RunReader& run, part::TermCursor& cursor, const LikePiece& piece,
                 RowSet& rows);
  bool TermHolds(std::string_view term, const LikePiece& piece);

  std::vector<LikePiece> pieces_;
  bool ignore_case_;
  bool must_fold_terms_;
  std::string folded_;
};

}  // namespace columnar
