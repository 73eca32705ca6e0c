#pragma once

// The compilers of single kinds of expression. Each returns null for an expression that is not of
// its kind, or that it has no kernel for.

#include <array>

#include "executor/compile/compiler.h"

namespace columnar {

ExpressionPtr CompileBucket(Compiler& compiler, Expr* expression);
ExpressionPtr CompileCaseChange(Compiler& compiler, Expr* expression);
ExpressionPtr CompileChoice(Compiler& compiler, Expr* expression);
ExpressionPtr CompileDecimalFormula(Compiler& compiler, Expr* expression);
ExpressionPtr CompileJsonValue(Compiler& compiler, Expr* expression);
ExpressionPtr CompileLogText(Compiler& compiler, Expr* expression);
ExpressionPtr CompileNumberFunction(Compiler& compiler, Expr* expression);
ExpressionPtr CompileRegexFunction(Compiler& compiler, Expr* expression);
ExpressionPtr CompileRememberedNumber(Compiler& compiler, Expr* expression);
ExpressionPtr CompileTextCast(Compiler& compiler, Expr* expression);
ExpressionPtr CompileTextFunction(Compiler& compiler, Expr* expression);
ExpressionPtr CompileTimeField(Compiler& compiler, Expr* expression);
ExpressionPtr CompileTimeFormat(Compiler& compiler, Expr* expression);
ExpressionPtr CompileTimeFunction(Compiler& compiler, Expr* expression);

PredicatePtr CompileComparison(Compiler& compiler, Expr* expression);
PredicatePtr CompileDistinctTest(Compiler& compiler, Expr* expression);
PredicatePtr CompileJsonCondition(Compiler& compiler, Expr* expression);
PredicatePtr CompileLike(Compiler& compiler, Expr* expression);
PredicatePtr CompileMatch(Compiler& compiler, Expr* expression);
PredicatePtr CompileRegexTest(Compiler& compiler, Expr* expression);

// Whether CompileComparison takes `x operator ANY (list)`. Jumps.
bool HasKernelForLists(Oid equality, Oid collation);

// They are tried in this order.
inline constexpr std::array kValueCompilers = {
    CompileBucket,         CompileRememberedNumber, CompileChoice,       CompileJsonValue,
    CompileDecimalFormula, CompileNumberFunction,   CompileTextCast,     CompileTextFunction,
    CompileCaseChange,     CompileRegexFunction,    CompileTimeFunction, CompileTimeField,
    CompileTimeFormat,     CompileLogText};
inline constexpr std::array kConditionCompilers = {CompileLike,          CompileComparison,
                                                   CompileDistinctTest,  CompileRegexTest,
                                                   CompileJsonCondition, CompileMatch};

// PostgreSQL's evaluator, which takes any expression.
ExpressionPtr CompileGeneral(Compiler& compiler, Expr* expression);
PredicatePtr CompileGeneralCondition(Compiler& compiler, Expr* expression);

}  // namespace columnar
