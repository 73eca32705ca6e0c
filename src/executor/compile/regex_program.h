#pragma once

#include <string_view>

#include "pg/postgres.h"
#include "vector/kernels/regex/finder.h"

namespace columnar {

struct RegexSource {
  std::string_view pattern;
  std::string_view flags;  // as regexp_match takes them
  Oid collation = InvalidOid;
  bool wants_captures = false;
};

// Has PostgreSQL compile the expression, and copies its automata. Null for a malformed one, and for
// back references, lookarounds and repeated captures, all of which are left to PostgreSQL. Guards
// itself.
regex::FinderPtr MakeRegexFinder(const RegexSource& source);

}  // namespace columnar
