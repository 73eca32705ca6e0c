#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/analysis.h"

namespace columnar {

// A stretch of a LIKE pattern that lies within one token of every value that matches.
struct LikePiece {
  std::string text;  // in the tokens' case
  bool starts_token = false;
  bool ends_token = false;
  // Whether the pattern is just %text%, so that a token with the piece proves a match if the row
  // spelled it the same way.
  bool is_whole_pattern = false;
};

// The most telling few pieces of a pattern whose escape is the backslash; none if it has none worth
// a search. For ILIKE, `pattern` has been lower-cased under its collation.
std::vector<LikePiece> FindLikePieces(std::string_view pattern, bool ignore_case,
                                      const Analysis& analysis);

}  // namespace columnar
