#pragma once

#include <string>
#include <string_view>

namespace columnar::ingest {

// Rewrites the strings and numbers that a strict parser refuses, so that one odd value does not
// cost a whole request. Faults of structure are left as they are.
std::string RepairedJson(std::string_view text);

}  // namespace columnar::ingest
