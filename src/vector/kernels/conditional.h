#pragma once

// CASE and COALESCE. A branch is evaluated only for the rows that take it.

#include <vector>

#include "vector/expression.h"

namespace columnar {

struct CaseBranch {
  PredicatePtr condition;  // null for ELSE, which is last and always there
  ExpressionPtr value;
};

ExpressionPtr MakeCase(ValueKind kind, std::vector<CaseBranch> branches);
ExpressionPtr MakeCoalesce(ValueKind kind, std::vector<ExpressionPtr> operands);

}  // namespace columnar
