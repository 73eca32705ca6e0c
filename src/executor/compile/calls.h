#pragma once

// From PostgreSQL's function calls to ScalarFunctions.

#include <span>

#include "executor/compile/compiler.h"
#include "vector/kernels/function.h"
#include "vector/kernels/text_encoding.h"

namespace columnar {

// A line of a table of kernels. The kernel takes all the function's arguments.
struct FunctionKernel {
  Oid function = InvalidOid;
  FunctionPtr (*make)() = nullptr;
};

// Null unless the expression calls one of the table's functions.
ExpressionPtr CompileByTable(Compiler& compiler, Expr* expression,
                             std::span<const FunctionKernel> table);

// Computes `expression` by giving `function` the values of `operands`, which are the parts of it
// that may depend on the row.
ExpressionPtr CompileCall(Compiler& compiler, Expr* expression, List* operands,
                          FunctionPtr function);

// The same for a function of one value that costs more than looking up an earlier result.
ExpressionPtr CompileRememberedCall(Compiler& compiler, Expr* expression, Expr* operand,
                                    FunctionPtr function);

// MakeMemo, within a share of work_mem.
ExpressionPtr Remembering(ExpressionPtr argument, ExpressionPtr body);

// The parts of those.
FunctionCaller CompileCaller(Compiler& compiler, Expr* expression, List* operands,
                             FunctionPtr function);
Operands CompileOperands(Compiler& compiler, const List* operands);
FallbackPtr CompileFallback(Compiler& compiler, Expr* expression, List* operands);

// The kernel that reads text as a number of this type, or null.
FunctionPtr NumberParserOf(Oid type);

// Guards itself.
List* OnlyOperand(Expr* operand);

// Nothing for the encodings in which a character's bytes can occur inside or across others.
std::optional<TextEncoding> DatabaseTextEncoding();

// Whether text is equal under the collation only if its bytes are. Guards itself.
bool ComparesBytes(Oid collation);

}  // namespace columnar
