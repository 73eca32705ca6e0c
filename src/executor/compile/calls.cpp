#include "executor/compile/calls.h"

#include <algorithm>
#include <utility>

#include "executor/compile/row_evaluator.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "vector/kernels/memo.h"

namespace columnar {

ExpressionPtr CompileByTable(Compiler& compiler, Expr* expression,
                             std::span<const FunctionKernel> table) {
  const FunctionCall call(expression);
  const auto kernel = std::ranges::find(table, call.function, &FunctionKernel::function);
  if (kernel == table.end()) return nullptr;
  return CompileCall(compiler, expression, call.arguments, kernel->make());
}

ExpressionPtr CompileCall(Compiler& compiler, Expr* expression, List* operands,
                          FunctionPtr function) {
  return MakeCall(CompileOperands(compiler, operands),
                  CompileCaller(compiler, expression, operands, std::move(function)));
}

ExpressionPtr CompileRememberedCall(Compiler& compiler, Expr* expression, Expr* operand,
                                    FunctionPtr function) {
  return Remembering(
      compiler.Value(operand),
      MakeCall(Operands::OnlyInput(),
               CompileCaller(compiler, expression, OnlyOperand(operand), std::move(function))));
}

ExpressionPtr Remembering(ExpressionPtr argument, ExpressionPtr body) {
  constexpr size_t kLeastBytes = size_t{256} << 10;
  constexpr size_t kMostBytes = size_t{6} << 20;
  return MakeMemo(std::move(argument), std::move(body),
                  std::clamp(work_mem * size_t{1024} / 4, kLeastBytes, kMostBytes));
}

FunctionCaller CompileCaller(Compiler& compiler, Expr* expression, List* operands,
                             FunctionPtr function) {
  return {ColumnTypeOf(expression).kind, std::move(function),
          CompileFallback(compiler, expression, operands)};
}

Operands CompileOperands(Compiler& compiler, const List* operands) {
  std::vector<ExpressionPtr> values;
  for (Expr* operand : Each<Expr*>(operands)) values.push_back(compiler.Value(operand));
  return Operands(std::move(values));
}

FallbackPtr CompileFallback(Compiler& compiler, Expr* expression, List* operands) {
  Node* rest = pg::Call([&] {
    return ReplaceNodes(expression, [&](Node* node) -> Expr* {
      for (int place = 0; place < list_length(operands); ++place) {
        if (list_nth(operands, place) == node) return StandInFor(AsExpr(node), place);
      }
      return nullptr;
    });
  });
  return std::make_unique<RowEvaluator>(compiler, AsExpr(rest), operands);
}

List* OnlyOperand(Expr* operand) {
  return pg::Call([&] { return ListOf({operand}); });
}

std::optional<TextEncoding> DatabaseTextEncoding() {
  const bool is_utf8 = GetDatabaseEncoding() == PG_UTF8;
  if (!is_utf8 && pg_database_encoding_max_length() > 1) return std::nullopt;
  return TextEncoding{is_utf8};
}

bool ComparesBytes(Oid collation) {
  return OidIsValid(collation) &&
         pg::Call([&] { return get_collation_isdeterministic(collation); });
}

}  // namespace columnar
