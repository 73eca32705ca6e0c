#pragma once

#include <optional>

#include "executor/compiler.h"

namespace columnar {

// The input that a jsonb column or an IsJsonAccess expression reads; none if a key is NULL.
std::optional<InputId> JsonInputOf(Compiler& compiler, Expr* expression);

// The elements of a text array that are not NULL. Throws rather than jumps.
std::vector<std::string> TextElements(Datum array);

}  // namespace columnar
