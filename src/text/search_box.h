#pragma once

#include <functional>
#include <string_view>

#include "text/match_query.h"

namespace columnar {

// Makes the query for a word or a quotation. It matches nothing if that has no token.
using PhraseMaker = std::function<QueryNode(std::string_view text, bool is_prefix)>;

// Reads what people type into a search box, where nothing is a syntax error:
//   failed -password "conn refused" time* (disk OR net)
QueryNode ParseSearchBox(std::string_view text, const PhraseMaker& make_phrase);

}  // namespace columnar
