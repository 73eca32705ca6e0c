#pragma once

// The compilers of single kinds of expression. Each returns null for an expression that is not of
// its kind, or that it has no kernel for.

#include <array>

#include "executor/compile/compiler.h"

namespace columnar {

ExpressionPtr CompileArithmetic(Compiler& compiler, Expr* expression);
ExpressionPtr CompileBucket(Compiler& compiler, Expr* expression);
ExpressionPtr CompileJsonValue(Compiler& compiler, Expr* expression);

PredicatePtr CompileComparison(Compiler& compiler, Expr* expression);
PredicatePtr CompileJsonCondition(Compiler& compiler, Expr* expression);
PredicatePtr CompileLike(Compiler& compiler, Expr* expression);
PredicatePtr CompileRegex(Compiler& compiler, Expr* expression);
PredicatePtr CompileMatch(Compiler& compiler, Expr* expression);

// They are tried in this order.
inline constexpr std::array kValueCompilers = {CompileBucket, CompileJsonValue, CompileArithmetic};
inline constexpr std::array kConditionCompilers = {CompileComparison, CompileLike, CompileRegex,
                                                   CompileJsonCondition, CompileMatch};

// PostgreSQL's evaluator, which takes any expression.
ExpressionPtr CompileGeneral(Compiler& compiler, Expr* expression);
PredicatePtr CompileGeneralCondition(Compiler& compiler, Expr* expression);

}  // namespace columnar
