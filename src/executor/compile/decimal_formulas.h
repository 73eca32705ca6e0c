#pragma once

#include "executor/compile/compiler.h"
#include "vector/kernels/compare.h"

namespace columnar {

// For a comparison of two numeric values. Null unless one of them is computed.
ExpressionPtr CompileDecimalComparison(Compiler& compiler, OpExpr* call, Comparison comparison);

}  // namespace columnar
