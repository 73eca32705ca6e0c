// The operators and functions of regular expressions, where all but the text is known in advance.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/compile/letter_case.h"
#include "executor/compile/regex_program.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "vector/kernels/like.h"
#include "vector/kernels/logic.h"
#include "vector/kernels/regex/functions.h"
#include "vector/kernels/regex/required_literal.h"

namespace columnar {
namespace {

// A call's arguments after the text. In each of the functions, texts and integers each come in a
// fixed order, and may be left out from the end.
struct RegexCall {
  Oid collation = InvalidOid;
  std::vector<std::string_view> texts;
  std::vector<int64_t> integers;

  std::string_view TextOr(size_t place) const { return place < texts.size() ? texts[place] : ""; }
  int64_t IntegerOr(size_t place, int64_t otherwise) const {
    return place < integers.size() ? integers[place] : otherwise;
  }
  regex::FinderPtr MakeFinder(bool wants_captures) const {
    return MakeRegexFinder({texts[0], TextOr(1), collation, wants_captures});
  }
};

std::optional<RegexCall> ReadRegexCall(Compiler& compiler, const FunctionCall& call) {
  RegexCall read;
  read.collation = call.collation;
  for (int place = 1; place < list_length(call.arguments); ++place) {
    const std::optional<Datum> value = compiler.KnownValue(call.argument(place));
    if (!value) return std::nullopt;
    if (TypeOf(call.argument(place)) == INT4OID) {
      read.integers.push_back(DatumGetInt32(*value));
    } else {
      read.texts.push_back(VarlenaBytes(*value));
    }
  }
  // The first integer is where to start.
  return read.IntegerOr(0, 1) > 0 ? std::optional(read) : std::nullopt;
}

FunctionPtr RegexpLike(const RegexCall& call) {
  regex::FinderPtr finder = call.MakeFinder(false);
  return finder ? regex::MakeTest(std::move(finder)) : nullptr;
}

FunctionPtr RegexpCount(const RegexCall& call) {
  regex::FinderPtr finder = call.MakeFinder(false);
  return finder ? regex::MakeCount(std::move(finder), call.IntegerOr(0, 1)) : nullptr;
}

// In a pattern without captures, the whole match counts as the first.
FunctionPtr RegexpCapture(const RegexCall& call, regex::Occurrence occurrence, int64_t capture) {
  regex::FinderPtr finder = call.MakeFinder(capture > 0);
  if (!finder || occurrence.number < 1 || capture < 0) return nullptr;
  if (capture == 1 && finder->captures() == 0) capture = 0;
  if (capture > finder->captures()) return nullptr;
  return regex::MakeExtraction(std::move(finder), occurrence, static_cast<int>(capture));
}

FunctionPtr SubstringFrom(const RegexCall& call) { return RegexpCapture(call, {}, 1); }

FunctionPtr RegexpSubstr(const RegexCall& call) {
  return RegexpCapture(call, {call.IntegerOr(0, 1), call.IntegerOr(1, 1)}, call.IntegerOr(2, 0));
}

FunctionPtr RegexpReplace(const RegexCall& call) {
  std::string flags(call.TextOr(2));
  const bool replaces_all = std::erase(flags, 'g') > 0;
  const regex::Occurrence occurrence{call.IntegerOr(0, 1), call.IntegerOr(1, replaces_all ? 0 : 1)};
  regex::FinderPtr finder =
      MakeRegexFinder({call.texts[0], flags, call.collation, regex::NamesCaptures(call.texts[1])});
  if (!finder || occurrence.number < 0) return nullptr;
  return regex::MakeReplacement(std::move(finder), occurrence, call.texts[1]);
}

struct RegexKernel {
  Oid function;
  FunctionPtr (*make)(const RegexCall&);
};

constexpr RegexKernel kRegexKernels[] = {
    {F_SUBSTRING_TEXT_TEXT, SubstringFrom},
    {F_REGEXP_LIKE_TEXT_TEXT, RegexpLike},
    {F_REGEXP_LIKE_TEXT_TEXT_TEXT, RegexpLike},
    {F_REGEXP_COUNT_TEXT_TEXT, RegexpCount},
    {F_REGEXP_COUNT_TEXT_TEXT_INT4, RegexpCount},
    {F_REGEXP_COUNT_TEXT_TEXT_INT4_TEXT, RegexpCount},
    {F_REGEXP_SUBSTR_TEXT_TEXT, RegexpSubstr},
    {F_REGEXP_SUBSTR_TEXT_TEXT_INT4, RegexpSubstr},
    {F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4, RegexpSubstr},
    {F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4_TEXT, RegexpSubstr},
    {F_REGEXP_SUBSTR_TEXT_TEXT_INT4_INT4_TEXT_INT4, RegexpSubstr},
    {F_REGEXP_REPLACE_TEXT_TEXT_TEXT, RegexpReplace},
    {F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT, RegexpReplace},
    {F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4, RegexpReplace},
    {F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4_INT4, RegexpReplace},
    {F_REGEXP_REPLACE_TEXT_TEXT_TEXT_INT4_INT4_TEXT, RegexpReplace},
};

// (regexp_match(text, ...))[n]
ExpressionPtr CompileMatchElement(Compiler& compiler, SubscriptingRef* element) {
  const FunctionCall call(element->refexpr);
  if ((call.function != F_REGEXP_MATCH_TEXT_TEXT &&
       call.function != F_REGEXP_MATCH_TEXT_TEXT_TEXT) ||
      element->reflowerindexpr != NIL || list_length(element->refupperindexpr) != 1 ||
      element->refassgnexpr != nullptr) {
    return nullptr;
  }
  const std::optional<Datum> number = compiler.KnownValue(ExprAt(element->refupperindexpr, 0));
  const std::optional<RegexCall> read = ReadRegexCall(compiler, call);
  if (!number || !read || DatumGetInt32(*number) < 1) return nullptr;
  FunctionPtr kernel = RegexpCapture(*read, {}, DatumGetInt32(*number));
  if (!kernel) return nullptr;
  return CompileRememberedCall(compiler, &element->xpr, call.argument(0), std::move(kernel));
}

// A quick test that every match passes, or null. LIKE need not even decode most rows that fail it.
PredicatePtr CompileLiteralTest(Compiler& compiler, const FunctionCall& call,
                                std::string_view pattern, bool ignores_case) {
  Expr* text = WithoutRelabel(call.argument(0));
  constexpr size_t kMostLiterals = 4;
  std::vector<std::string> literals = RequiredLiterals(pattern);
  if (literals.empty() || literals.size() > kMostLiterals || !IsA(text, Var)) return nullptr;
  if (ignores_case) text = LowerCaseOf(text, call.collation);
  std::vector<PredicatePtr> tests;
  for (std::string& literal : literals) {
    if (ignores_case) std::ranges::transform(literal, literal.begin(), pg_ascii_tolower);
    std::optional<LikePattern> like = LikePattern::Containing(literal);
    if (!like || text == nullptr) return nullptr;
    tests.push_back(MakeLike(compiler.Value(text), std::move(*like)));
  }
  return tests.size() == 1 ? std::move(tests[0]) : MakeOr(std::move(tests));
}

}  // namespace

ExpressionPtr CompileRegexFunction(Compiler& compiler, Expr* expression) {
  if (IsA(expression, SubscriptingRef)) {
    return CompileMatchElement(compiler, castNode(SubscriptingRef, expression));
  }
  const FunctionCall call(expression);
  const auto* found = std::ranges::find(kRegexKernels, call.function, &RegexKernel::function);
  if (found == std::end(kRegexKernels)) return nullptr;
  const std::optional<RegexCall> read = ReadRegexCall(compiler, call);
  FunctionPtr kernel = read ? found->make(*read) : nullptr;
  if (!kernel) return nullptr;
  return CompileRememberedCall(compiler, expression, call.argument(0), std::move(kernel));
}

PredicatePtr CompileRegexTest(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const bool ignores_case = call.function == F_TEXTICREGEXEQ || call.function == F_TEXTICREGEXNE;
  const bool negated = call.function == F_TEXTREGEXNE || call.function == F_TEXTICREGEXNE;
  if ((!ignores_case && !negated && call.function != F_TEXTREGEXEQ) ||
      pg::Call([&] { return DependsOnRow(call.argument(1)); })) {
    return nullptr;
  }
  const NullableDatum datum = compiler.Evaluate(call.argument(1));
  if (datum.isnull) return nullptr;
  const std::string_view pattern = VarlenaBytes(datum.value);
  regex::FinderPtr finder = MakeRegexFinder({pattern, ignores_case ? "i" : "", call.collation});
  if (!finder) return nullptr;
  std::vector<PredicatePtr> tests;
  if (PredicatePtr quick = CompileLiteralTest(compiler, call, pattern, ignores_case)) {
    tests.push_back(std::move(quick));
  }
  // This kernel declines nothing, so it needs no fallback.
  FunctionCaller test(ValueKind::kInteger, regex::MakeTest(std::move(finder)), nullptr);
  tests.push_back(AsPredicate(Remembering(compiler.Value(call.argument(0)),
                                          MakeCall(Operands::OnlyInput(), std::move(test)))));
  PredicatePtr matches = MakeAnd(std::move(tests));
  return negated ? MakeNot(std::move(matches)) : std::move(matches);
}

}  // namespace columnar
