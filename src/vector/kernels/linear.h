#pragma once

#include "vector/kernels/function.h"

namespace columnar {

// x * factor + offset, where x is one of a call's operands, and the result may be at most
// `greatest` and at least -greatest - 1.
struct LinearForm {
  size_t operand = 0;
  int64_t factor = 1;
  int64_t offset = 0;
  int64_t greatest = INT64_MAX;
};

// A call whose zones follow from those of x, so that it skips blocks and is summed from statistics
// as a column is.
ExpressionPtr MakeLinearCall(Operands operands, FunctionCaller caller, LinearForm form);

}  // namespace columnar
