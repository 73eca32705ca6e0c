// LIKE and what can be restated as it, with a pattern that is the same for every row.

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

namespace {

// strpos(text, constant) > 0, and = 0.
PredicatePtr CompilePositionTest(Compiler& compiler, const FunctionCall& test) {
  const FunctionCall call(test.argument(0));
  if ((call.function != F_STRPOS && call.function != F_POSITION_TEXT_TEXT) ||
      !DatabaseTextEncoding() || !ComparesBytes(call.collation) ||
      compiler.KnownValue(test.argument(1)) != Int32GetDatum(0)) {
    return nullptr;
  }
  const std::optional<Datum> needle = compiler.KnownValue(call.argument(1));
  std::optional<LikePattern> pattern =
      needle ? LikePattern::Containing(VarlenaBytes(*needle)) : std::nullopt;
  if (!pattern) return nullptr;
  PredicatePtr holds = MakeLike(compiler.Value(call.argument(0)), std::move(*pattern));
  return test.function == F_INT4EQ ? MakeNot(std::move(holds)) : std::move(holds);
}

}  // namespace

PredicatePtr CompileLike(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  if (call.function == F_INT4GT || call.function == F_INT4EQ) {
    return CompilePositionTest(compiler, call);
  }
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
