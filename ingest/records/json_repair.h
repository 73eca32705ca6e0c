#pragma once

#include <string>
#include <string_view>

namespace columnar::ingest {

// Rewrites the strings and numbers that a strict parser refuses, so that one odd value does not
// cost a whole request. Faults of structure are left as they are.
std::string RepairedJson(std::string_view text);

// Whether the text may have a number with more digits than a double keeps, which a parser would
// round in silence.
bool MayHaveLongDecimal(std::string_view text);

}  // namespace columnar::ingest
