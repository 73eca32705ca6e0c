#pragma once

#include <optional>

#include "executor/compile/compiler.h"
#include "vector/kernels/json_key.h"

namespace columnar {

// The input that holds just a jsonb column or an IsJsonAccess expression, if there is one.
std::optional<InputId> JsonInputOf(Compiler& compiler, Expr* expression);

// What an IsJsonAccess expression reads; null if a key is NULL.
std::unique_ptr<JsonKey> JsonKeyOf(Compiler& compiler, Expr* expression);

// The elements of a text array that are not NULL. Throws rather than jumps.
std::vector<std::string> TextElements(Datum array);

}  // namespace columnar
