// LIKE, ILIKE and starts_with, with a pattern that is the same for every row.

#include "vector/kernels/like.h"

#include <utility>

#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/compile/letter_case.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "vector/kernels/leaves.h"
#include "vector/kernels/logic.h"

namespace columnar {

PredicatePtr CompileLike(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const bool ignores_case = call.function == F_TEXTICLIKE || call.function == F_TEXTICNLIKE;
  const bool negated = call.function == F_TEXTNLIKE || call.function == F_TEXTICNLIKE;
  const bool is_prefix = call.function == F_STARTS_WITH;
  if (!ignores_case && !negated && !is_prefix && call.function != F_TEXTLIKE) return nullptr;
  const std::optional<TextEncoding> encoding = DatabaseTextEncoding();
  Expr* text = call.argument(0);
  Expr* constant = call.argument(1);
  if (!encoding || !ComparesBytes(call.collation) ||
      pg::Call([&] { return DependsOnRow(constant); })) {
    return nullptr;
  }
  if (ignores_case) {
    text = LowerCaseOf(text, call.collation);
    if (text == nullptr) return nullptr;
    constant = LowerCaseOf(constant, call.collation);
  }
  const NullableDatum datum = compiler.Evaluate(constant);
  if (datum.isnull) return MakeConstantPredicate(std::nullopt);
  std::optional<LikePattern> pattern =
      is_prefix ? LikePattern::StartingWith(VarlenaBytes(datum.value))
                : LikePattern::Parse(VarlenaBytes(datum.value), *encoding);
  if (!pattern) return nullptr;
  PredicatePtr like = MakeLike(compiler.Value(text), std::move(*pattern));
  return negated ? MakeNot(std::move(like)) : std::move(like);
}

}  // namespace columnar
