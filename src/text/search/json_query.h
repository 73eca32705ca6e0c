#pragma once

// Conditions on jsonb, as queries on an index of whole documents. A document that passes has what
// the query asks for. The reverse need not hold, because values are known only by their tokens.

#include <span>
#include <string>
#include <string_view>

#include "text/match_query.h"

namespace columnar {

// document -> keys IS NOT NULL
QueryNode JsonHasPath(std::span<const std::string> keys);
// document -> keys ? key. Sets `is_exact` if the rows that no flagged token finds surely pass.
QueryNode JsonHasKey(std::span<const std::string> keys, std::string_view key,
                     const Analysis& analysis, bool& is_exact);
// document -> keys @> contained
QueryNode JsonContains(std::span<const std::string> keys, std::string_view contained,
                       const Analysis& analysis);
// document ->> keys = text
QueryNode JsonTextEquals(std::span<const std::string> keys, std::string_view text,
                         const Analysis& analysis);
// document ->> keys has what `query` asks for.
QueryNode JsonTextHas(std::span<const std::string> keys, QueryNode query);

}  // namespace columnar
