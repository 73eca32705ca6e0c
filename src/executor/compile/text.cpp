// LIKE, ILIKE, regular expressions and MATCH.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "index/match_filter.h"
#include "pg/memory.h"
#include "vector/column_access.h"
#include "vector/kernels/leaves.h"
#include "vector/kernels/like.h"
#include "vector/kernels/logic.h"
#include "vector/kernels/regex_literal.h"

namespace columnar {
namespace {

class MatchPredicate final : public Predicate {
 public:
  MatchPredicate(ExpressionPtr operand, Expr* clause, PlanState* node)
      : operand_(std::move(operand)), filter_(clause, node) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    if (filter_.query_is_null()) return rows.clear();
    const Column& text = operand_->Evaluate(batch, rows);
    DropNulls(text, rows);
    matches_.resize(batch.rows());
    filter_.Run(text, rows, matches_.data());
    KeepRows(rows, [&](uint16_t row) { return (matches_[row] != 0) == wanted; });
  }

 private:
  ExpressionPtr operand_;
  MatchFilter filter_;
  Buffer<uint8_t> matches_;
};

// Reports a malformed pattern even if no row holds its literal.
class CheckedRegex final : public Predicate {
 public:
  CheckedRegex(PredicatePtr test, Datum pattern, Oid collation)
      : test_(std::move(test)), pattern_(pattern), collation_(collation) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    if (!std::exchange(is_checked_, true)) {
      const pg::ScratchContext scratch;
      pg::Call([&] {
        DirectFunctionCall2Coll(textregexeq, collation_, CStringGetTextDatum(""), pattern_);
      });
    }
    test_->Select(batch, wanted, rows);
  }

 private:
  PredicatePtr test_;
  Datum pattern_;
  Oid collation_;
  bool is_checked_ = false;
};

// Not so in Turkish, where I has a dotless lower case.
bool FoldsAsciiPlainly(Oid collation) {
  return pg::Call([&] {
    return DatumGetBool(DirectFunctionCall2Coll(texticlike, collation,
                                                CStringGetTextDatum("ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
                                                CStringGetTextDatum("abcdefghijklmnopqrstuvwxyz")));
  });
}

Expr* AsPositiveIlike(const FunctionCall& call) {
  return pg::Call([&] {
    return AsExpr(makeFuncExpr(F_TEXTICLIKE, BOOLOID, call.arguments, InvalidOid, call.collation,
                               COERCE_EXPLICIT_CALL));
  });
}

}  // namespace

PredicatePtr CompileLike(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const bool ignores_case = call.function == F_TEXTICLIKE || call.function == F_TEXTICNLIKE;
  const bool negated = call.function == F_TEXTNLIKE || call.function == F_TEXTICNLIKE;
  if (!ignores_case && !negated && call.function != F_TEXTLIKE) return nullptr;
  const bool utf8 = GetDatabaseEncoding() == PG_UTF8;
  if ((!utf8 && pg_database_encoding_max_length() > 1) || !OidIsValid(call.collation) ||
      pg::Call([&] {
        return DependsOnRow(call.argument(1)) || !get_collation_isdeterministic(call.collation);
      })) {
    return nullptr;
  }
  const NullableDatum datum = compiler.Evaluate(call.argument(1));
  if (datum.isnull) return MakeConstantPredicate(std::nullopt);
  std::string text(VarlenaBytes(datum.value));
  if (ignores_case) {
    const auto beyond_ascii = [](char byte) { return IS_HIGHBIT_SET(byte) != 0; };
    if (std::ranges::any_of(text, beyond_ascii) || !FoldsAsciiPlainly(call.collation)) {
      return nullptr;
    }
    for (char& byte : text) byte = static_cast<char>(pg_ascii_tolower(byte));
  }
  std::optional<LikePattern> pattern = LikePattern::Parse(text, utf8);
  if (!pattern) return nullptr;
  ExpressionPtr operand = compiler.Value(call.argument(0));
  PredicatePtr like = ignores_case
                          ? MakeAsciiIlike(std::move(operand), std::move(*pattern),
                                           CompileGeneralCondition(compiler, AsPositiveIlike(call)))
                          : MakeLike(std::move(operand), std::move(*pattern));
  return negated ? MakeNot(std::move(like)) : std::move(like);
}

PredicatePtr CompileRegex(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  if (call.function != F_TEXTREGEXEQ || !OidIsValid(call.collation) || pg::Call([&] {
        return DependsOnRow(call.argument(1)) || !get_collation_isdeterministic(call.collation);
      })) {
    return nullptr;
  }
  const NullableDatum pattern = compiler.Evaluate(call.argument(1));
  if (pattern.isnull) return MakeConstantPredicate(std::nullopt);
  const std::string literal = RequiredLiteral(VarlenaBytes(pattern.value));
  std::optional<LikePattern> like = LikePattern::Containing(literal);
  if (literal.empty() || !like) return nullptr;
  std::vector<PredicatePtr> both;
  both.push_back(MakeLike(compiler.Value(call.argument(0)), std::move(*like)));
  both.push_back(CompileGeneralCondition(compiler, expression));
  return std::make_unique<CheckedRegex>(MakeAnd(std::move(both)), pattern.value, call.collation);
}

PredicatePtr CompileMatch(Compiler& compiler, Expr* expression) {
  Expr* operand = MatchFilter::OperandOf(expression);
  if (operand == nullptr) return nullptr;
  return std::make_unique<MatchPredicate>(compiler.Value(operand), expression, compiler.node());
}

}  // namespace columnar
