#include <optional>
#include <utility>

#include "executor/compile/calls.h"
#include "executor/compile/decimal_formulas.h"
#include "executor/compile/kernels.h"
#include "executor/compile/time_zones.h"
#include "executor/expression_shapes.h"
#include "functions/bucket_mapper.h"
#include "functions/calendar.h"
#include "pg/compat_executor.h"
#include "pg/guard.h"
#include "vector/kernels/compare.h"
#include "vector/kernels/decimal_math.h"
#include "vector/kernels/leaves.h"
#include "vector/kernels/logic.h"
#include "vector/kernels/time_math.h"

namespace columnar {
namespace {

// Types whose values can be compared with each other.
enum class TypeFamily : uint8_t {
  kNone,
  // Physically.
  kInteger,
  kFloat,
  kMoment,
  kText,
  kItself,
  kIdentifier,  // only for equality
  // By a function.
  kNumeric,
  kInterval,
  kPaddedText,
};

TypeFamily FamilyOf(Oid type) {
  switch (type) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
      return TypeFamily::kInteger;
    case FLOAT4OID:
    case FLOAT8OID:
      return TypeFamily::kFloat;
    case DATEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      return TypeFamily::kMoment;
    case TEXTOID:
    case NAMEOID:
      return TypeFamily::kText;
    case BPCHAROID:
      return TypeFamily::kPaddedText;
    case NUMERICOID:
      return TypeFamily::kNumeric;
    case INTERVALOID:
      return TypeFamily::kInterval;
    case OIDOID:
    case CHAROID:
    case ANYENUMOID:
      return TypeFamily::kIdentifier;
    case BOOLOID:
    case TIMEOID:
    case UUIDOID:
    case BYTEAOID:
      return TypeFamily::kItself;
    default:
      return TypeFamily::kNone;
  }
}

struct ComparisonOperator {
  Comparison comparison = Comparison::kEqual;
  Oid left_type = InvalidOid;
  Oid right_type = InvalidOid;

  // Dates and the two timestamps count from different origins or in different units.
  bool MixesMoments() const {
    return left_type != right_type && FamilyOf(left_type) == TypeFamily::kMoment;
  }
  bool NeedsFunction() const {
    return FamilyOf(left_type) >= TypeFamily::kNumeric || left_type == NAMEOID ||
           right_type == NAMEOID;
  }
  // With ANY, or else with ALL.
  bool ServesLists(bool is_any) const {
    return !MixesMoments() && !NeedsFunction() &&
           comparison == (is_any ? Comparison::kEqual : Comparison::kNotEqual);
  }
};

// Jumps.
std::optional<ComparisonOperator> RecognizeOperator(Oid id, Oid collation) {
  using enum Comparison;
  if (id >= FirstGenbkiObjectId) return std::nullopt;
  ComparisonOperator result;
  op_input_types(id, &result.left_type, &result.right_type);
  const TypeFamily family = FamilyOf(result.left_type);
  if (family == TypeFamily::kNone || family != FamilyOf(result.right_type)) return std::nullopt;
  const Oid btree = lookup_type_cache(result.left_type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
  constexpr Comparison kByStrategy[] = {kNotEqual, kLess,         kLessEqual,
                                        kEqual,    kGreaterEqual, kGreater};
  result.comparison = kByStrategy[get_op_opfamily_strategy(id, btree)];
  if (result.comparison == kNotEqual &&
      get_op_opfamily_strategy(get_negator(id), btree) != BTEqualStrategyNumber) {
    return std::nullopt;
  }
  const bool is_equality = result.comparison == kEqual || result.comparison == kNotEqual;
  if (family == TypeFamily::kIdentifier && !is_equality) return std::nullopt;
  if (family != TypeFamily::kText && family != TypeFamily::kPaddedText) return result;
  const bool is_physical = is_equality
                               ? OidIsValid(collation) && get_collation_isdeterministic(collation)
                               : CollatesAsBytes(collation);
  return is_physical ? std::optional(result) : std::nullopt;
}

// Restates a comparison with a moment of another type in the terms of the left one. That is exact
// only away from the ends of time and from changes of the session's UTC offset.
bool ConvertMoment(ComparisonOperator& test, int64_t& moment) {
  constexpr int64_t kMargin = 2 * USECS_PER_DAY;
  if (test.right_type == DATEOID && __builtin_mul_overflow(moment, USECS_PER_DAY, &moment)) {
    return false;
  }
  if (moment < StartOfYear(1900) || moment > StartOfYear(9000)) return false;
  if (test.left_type == TIMESTAMPTZOID || test.right_type == TIMESTAMPTZOID) {
    const OffsetSpan span = OffsetSpanFrom(session_timezone, moment - kMargin);
    if (span.last < moment + kMargin || std::abs(span.offset) > USECS_PER_DAY) return false;
    moment += test.right_type == TIMESTAMPTZOID ? span.offset : -span.offset;
  }
  if (test.left_type != DATEOID) return true;
  const bool is_midnight = moment % USECS_PER_DAY == 0;
  moment = FloorQuotient(moment, USECS_PER_DAY);
  if (is_midnight) return true;
  if (test.comparison == Comparison::kEqual || test.comparison == Comparison::kNotEqual) {
    return false;
  }
  const bool below = test.comparison < Comparison::kEqual;
  test.comparison = below ? Comparison::kLessEqual : Comparison::kGreater;
  return true;
}

// The text that counts in a comparison.
std::string_view WithoutPadding(std::string_view text, Oid type) {
  if (type == NAMEOID) return text.substr(0, text.find('\0'));
  return type == BPCHAROID ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
}

// Compares as PostgreSQL does: as timestamptz if either is one, and otherwise as timestamp.
FunctionPtr MixedMomentTest(ComparisonOperator test) {
  const bool has_zone = test.left_type == TIMESTAMPTZOID || test.right_type == TIMESTAMPTZOID;
  LocalTime clock = has_zone ? ClockOf(session_timezone) : LocalTime();
  return MakeRowFunction([=](int64_t left, int64_t right) mutable -> std::optional<bool> {
    const auto convert = [&](int64_t value, Oid type) -> time_math::Answer {
      if (type == TIMESTAMPTZOID) return value;
      if (type == TIMESTAMPOID) return clock.ToUtc(value);
      return time_math::IsOrdinaryDay(value) ? clock.ToUtc(value * USECS_PER_DAY) : std::nullopt;
    };
    const time_math::Answer a = convert(left, test.left_type);
    const time_math::Answer b = convert(right, test.right_type);
    if (!a || !b) return std::nullopt;
    return HoldsFor(test.comparison, CompareValues(*a, *b));
  });
}

FunctionPtr ComparisonFunction(ComparisonOperator test) {
  switch (FamilyOf(test.left_type)) {
    case TypeFamily::kMoment:
      return MixedMomentTest(test);
    case TypeFamily::kNumeric:
      return MakeRowFunction([test](const NumericView& left, const NumericView& right) {
        return HoldsFor(test.comparison, decimal_math::Compare(left, right));
      });
    case TypeFamily::kInterval:
      return MakeRowFunction([test](TimeSpan left, TimeSpan right) {
        return HoldsFor(test.comparison, time_math::CompareSpans(left, right));
      });
    default:
      return MakeRowFunction([test](std::string_view left, std::string_view right) {
        return HoldsFor(
            test.comparison,
            WithoutPadding(left, test.left_type).compare(WithoutPadding(right, test.right_type)));
      });
  }
}

PredicatePtr CompileOperator(Compiler& compiler, OpExpr* call) {
  if (list_length(call->args) != 2) return nullptr;
  auto test = pg::Call([&] { return RecognizeOperator(call->opno, call->inputcollid); });
  if (!test) return nullptr;
  const auto by_function = [&, as_written = *test] {
    return AsPredicate(
        CompileCall(compiler, &call->xpr, call->args, ComparisonFunction(as_written)));
  };
  if (test->left_type == NUMERICOID) {
    if (ExpressionPtr formula = CompileDecimalComparison(compiler, call, test->comparison))
      return AsPredicate(std::move(formula));
  }
  if (test->NeedsFunction()) return by_function();
  Expr* left = ExprAt(call->args, 0);
  Expr* right = ExprAt(call->args, 1);
  if (!pg::Call([&] { return DependsOnRow(left); })) {
    std::swap(left, right);
    test = {Commute(test->comparison), test->right_type, test->left_type};
  }
  if (pg::Call([&] { return DependsOnRow(right); })) {
    if (test->MixesMoments()) return by_function();
    return MakeComparison(compiler.Value(left), test->comparison, compiler.Value(right));
  }
  Column constant = compiler.EvaluateToColumn(right);
  if (constant.IsNull(0)) return MakeConstantPredicate(std::nullopt);
  if (test->MixesMoments() && !ConvertMoment(*test, constant.integers[0])) return by_function();
  return MakeConstantComparison(compiler.Value(left), test->comparison, constant);
}

PredicatePtr CompileInList(Compiler& compiler, const ScalarArrayOpExpr* call) {
  Expr* array = ExprAt(call->args, 1);
  const auto test = pg::Call([&] {
    return DependsOnRow(array) ? std::nullopt : RecognizeOperator(call->opno, call->inputcollid);
  });
  if (!test || !test->ServesLists(call->useOr)) return nullptr;
  const NullableDatum elements = compiler.Evaluate(array);
  if (elements.isnull) return MakeConstantPredicate(std::nullopt);
  const ColumnType type = ColumnTypeOf(test->right_type);
  Column list;
  list.Reset(type.kind);
  pg::Call([&] {
    ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(elements.value), 0, nullptr);
    NullableDatum element{};
    while (array_iterate(iterator, &element.value, &element.isnull)) {
      element.isnull ? list.AppendNull() : AppendDatum(list, type, element.value);
    }
  });
  if (list.rows == 0) return MakeConstantPredicate(!call->useOr);
  PredicatePtr is_member = MakeInList(compiler.Value(ExprAt(call->args, 0)), std::move(list));
  return call->useOr ? std::move(is_member) : MakeNot(std::move(is_member));
}

}  // namespace

bool HasKernelForLists(Oid equality, Oid collation) {
  const std::optional<ComparisonOperator> test = RecognizeOperator(equality, collation);
  return test && test->ServesLists(true);
}

PredicatePtr CompileComparison(Compiler& compiler, Expr* expression) {
  if (IsA(expression, OpExpr)) return CompileOperator(compiler, castNode(OpExpr, expression));
  if (!IsA(expression, ScalarArrayOpExpr)) return nullptr;
  return CompileInList(compiler, castNode(ScalarArrayOpExpr, expression));
}

}  // namespace columnar
