#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace columnar {

// ASCII texts, one of which is in every match of one of PostgreSQL's regular expressions; or none.
std::vector<std::string> RequiredLiterals(std::string_view pattern);

}  // namespace columnar
