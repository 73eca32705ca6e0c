#include <optional>
#include <utility>

#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "functions/bucket_mapper.h"
#include "functions/calendar.h"
#include "pg/compat_executor.h"
#include "pg/guard.h"
#include "vector/kernels/compare.h"
#include "vector/kernels/leaves.h"
#include "vector/kernels/logic.h"

namespace columnar {
namespace {

// Types whose values can be compared with each other physically.
enum class TypeFamily : uint8_t { kNone, kInteger, kFloat, kMoment, kText, kItself };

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
      return TypeFamily::kText;
    case BOOLOID:
    case TIMEOID:
    case UUIDOID:
    case BYTEAOID:
      return TypeFamily::kItself;
    default:
      return TypeFamily::kNone;
  }
}

struct PhysicalOperator {
  Comparison comparison = Comparison::kEqual;
  Oid left_type = InvalidOid;
  Oid right_type = InvalidOid;

  // Dates and the two timestamps count from different origins or in different units.
  bool MixesMoments() const {
    return left_type != right_type && FamilyOf(left_type) == TypeFamily::kMoment;
  }
};

// Jumps.
std::optional<PhysicalOperator> RecognizeOperator(Oid id, Oid collation) {
  using enum Comparison;
  if (id >= FirstGenbkiObjectId) return std::nullopt;
  PhysicalOperator result;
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
  if (family != TypeFamily::kText) return result;
  const bool is_equality = result.comparison == kEqual || result.comparison == kNotEqual;
  const bool is_physical = is_equality
                               ? OidIsValid(collation) && get_collation_isdeterministic(collation)
                               : CollatesAsBytes(collation);
  return is_physical ? std::optional(result) : std::nullopt;
}

// Restates a comparison with a moment of another type in the terms of the left one. That is exact
// only away from the ends of time and from changes of the session's UTC offset.
bool ConvertMoment(PhysicalOperator& test, int64_t& moment) {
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

PredicatePtr CompileOperator(Compiler& compiler, const OpExpr* call) {
  if (list_length(call->args) != 2) return nullptr;
  auto test = pg::Call([&] { return RecognizeOperator(call->opno, call->inputcollid); });
  if (!test) return nullptr;
  Expr* left = ExprAt(call->args, 0);
  Expr* right = ExprAt(call->args, 1);
  if (!pg::Call([&] { return DependsOnRow(left); })) {
    std::swap(left, right);
    test = {Commute(test->comparison), test->right_type, test->left_type};
  }
  if (pg::Call([&] { return DependsOnRow(right); })) {
    if (test->MixesMoments()) return nullptr;
    return MakeComparison(compiler.Value(left), test->comparison, compiler.Value(right));
  }
  Column constant = compiler.EvaluateToColumn(right);
  if (constant.IsNull(0)) return MakeConstantPredicate(std::nullopt);
  if (test->MixesMoments() && !ConvertMoment(*test, constant.integers[0])) return nullptr;
  return MakeConstantComparison(compiler.Value(left), test->comparison, constant);
}

PredicatePtr CompileInList(Compiler& compiler, const ScalarArrayOpExpr* call) {
  Expr* array = ExprAt(call->args, 1);
  const auto test = pg::Call([&] {
    return DependsOnRow(array) ? std::nullopt : RecognizeOperator(call->opno, call->inputcollid);
  });
  if (!test || test->MixesMoments() ||
      test->comparison != (call->useOr ? Comparison::kEqual : Comparison::kNotEqual)) {
    return nullptr;
  }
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

PredicatePtr CompileComparison(Compiler& compiler, Expr* expression) {
  if (IsA(expression, OpExpr)) return CompileOperator(compiler, castNode(OpExpr, expression));
  if (!IsA(expression, ScalarArrayOpExpr)) return nullptr;
  return CompileInList(compiler, castNode(ScalarArrayOpExpr, expression));
}

}  // namespace columnar
