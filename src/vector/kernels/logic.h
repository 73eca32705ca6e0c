#pragma once

// SQL's three-valued logic. As in PostgreSQL, an operand is not evaluated for a row that an
// earlier one has decided.

#include <vector>

#include "vector/expression.h"

namespace columnar {

PredicatePtr MakeAnd(std::vector<PredicatePtr> operands);
PredicatePtr MakeOr(std::vector<PredicatePtr> operands);
PredicatePtr MakeNot(PredicatePtr operand);

// IS TRUE or IS FALSE.
PredicatePtr MakeIs(PredicatePtr operand, bool value);
PredicatePtr MakeIsNull(ExpressionPtr operand);

// Conversions from and to a column of booleans.
PredicatePtr AsPredicate(ExpressionPtr booleans);
ExpressionPtr AsBooleans(PredicatePtr predicate);

}  // namespace columnar
