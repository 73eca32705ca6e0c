#pragma once

#include <string>
#include <string_view>

namespace columnar {

// ASCII text that every match of one of PostgreSQL's regular expressions contains; it may be empty.
std::string RequiredLiteral(std::string_view pattern);

}  // namespace columnar
