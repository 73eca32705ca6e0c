#pragma once

#include <optional>
#include <string_view>

#include "text/analysis.h"
#include "text/search/token_search.h"

namespace columnar {

enum class LikeCase : uint8_t {
  kKept,
  kLowered,  // the value is lower-cased first, as by ILIKE
  kRaised,   // it is upper-cased first, which makes ASCII letters of more characters
};

struct LikeQuery {
  QueryNode query;
  SearchCaveats caveats;
};

// Tokens that every value has that matches a LIKE pattern, whose escape is the backslash. Nothing
// if it has none worth a search.
std::optional<LikeQuery> QueryForLike(std::string_view pattern, LikeCase like_case,
                                      const Analysis& analysis);

}  // namespace columnar
