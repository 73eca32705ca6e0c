// Arithmetic, rounding and casts of numeric, of which each nest becomes one function.

#include "executor/compile/decimal_formulas.h"

#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "functions/bucket.h"
#include "functions/integer_datum.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "vector/kernels/decimal_math.h"
#include "vector/kernels/decimal_terms.h"
#include "vector/kernels/number_text.h"

namespace columnar {
namespace {

using TermPair = std::array<TermPtr, 2>;  // the second is null for a function of one argument

// When PostgreSQL's function raises an error.
enum class Failure : uint8_t { kNever, kByZero, kOutOfRange };

struct DecimalOperation {
  Oid function;
  Failure failure;
  FunctionPtr (*make_formula)(TermPair operands);
  TermPtr (*make_term)(TermPair operands);  // null if the result is not a numeric
};

// Calls `make` with a body for `kFunction`, and as many operands as that takes.
template <auto kFunction, typename Make>
auto WithBodyOf(TermPair operands, Make make) {
  if constexpr (std::is_invocable_v<decltype(kFunction), Decimal>) {
    return make([](Decimal a) { return kFunction(a); }, std::array{std::move(operands[0])});
  } else if constexpr (std::is_invocable_v<decltype(kFunction), Decimal, Decimal>) {
    return make([](Decimal a, Decimal b) { return kFunction(a, b); }, std::move(operands));
  } else {
    return make([](Decimal a, Decimal b) { return kFunction(a, static_cast<int64_t>(b.value)); },
                std::move(operands));
  }
}

template <auto kFunction>
FunctionPtr FormulaOf(TermPair operands) {
  return WithBodyOf<kFunction>(std::move(operands), [](auto body, auto terms) {
    return MakeFormula(body, std::move(terms));
  });
}

template <auto kFunction>
TermPtr InnerTermOf(TermPair operands) {
  return WithBodyOf<kFunction>(
      std::move(operands), [](auto body, auto terms) { return MakeTerm(body, std::move(terms)); });
}

template <auto kFunction>
constexpr DecimalOperation Arithmetic(Oid function, Failure failure = Failure::kNever) {
  return {function, failure, FormulaOf<kFunction>, InnerTermOf<kFunction>};
}

template <auto kFunction>
constexpr DecimalOperation CastOfDecimal(Oid function) {
  return {function, Failure::kOutOfRange, FormulaOf<kFunction>, nullptr};
}

constexpr DecimalOperation kDecimalOperations[] = {
    Arithmetic<decimal_math::Add>(F_NUMERIC_ADD),
    Arithmetic<decimal_math::Subtract>(F_NUMERIC_SUB),
    Arithmetic<decimal_math::Multiply>(F_NUMERIC_MUL),
    Arithmetic<decimal_math::Divide>(F_NUMERIC_DIV, Failure::kByZero),
    Arithmetic<decimal_math::Remainder>(F_NUMERIC_MOD, Failure::kByZero),
    Arithmetic<decimal_math::Remainder>(F_MOD_NUMERIC_NUMERIC, Failure::kByZero),
    Arithmetic<decimal_math::Negate>(F_NUMERIC_UMINUS),
    Arithmetic<decimal_math::Absolute>(F_ABS_NUMERIC),
    Arithmetic<decimal_math::Sign>(F_SIGN_NUMERIC),
    Arithmetic<decimal_math::Round>(F_ROUND_NUMERIC),
    Arithmetic<decimal_math::RoundTo>(F_ROUND_NUMERIC_INT4),
    Arithmetic<decimal_math::Truncate>(F_TRUNC_NUMERIC),
    Arithmetic<decimal_math::TruncateTo>(F_TRUNC_NUMERIC_INT4),
    Arithmetic<decimal_math::Floor>(F_FLOOR_NUMERIC),
    Arithmetic<decimal_math::Ceiling>(F_CEIL_NUMERIC),
    Arithmetic<decimal_math::Ceiling>(F_CEILING_NUMERIC),
    Arithmetic<decimal_math::Constrain>(F_NUMERIC_NUMERIC_INT4, Failure::kOutOfRange),
    CastOfDecimal<decimal_math::ToInteger<int16_t>>(F_INT2_NUMERIC),
    CastOfDecimal<decimal_math::ToInteger<int32_t>>(F_INT4_NUMERIC),
    CastOfDecimal<decimal_math::ToInteger<int64_t>>(F_INT8_NUMERIC),
    CastOfDecimal<number_text::DecimalToFloat<float>>(F_FLOAT4_NUMERIC),
    CastOfDecimal<number_text::DecimalToFloat<double>>(F_FLOAT8_NUMERIC),
};

const DecimalOperation* DecimalOperationOf(const FunctionCall& call) {
  const auto* found =
      std::ranges::find(kDecimalOperations, call.function, &DecimalOperation::function);
  return found != std::end(kDecimalOperations) ? found : nullptr;
}

bool IsPresentLiteral(Expr* operand) {
  return IsA(operand, Const) && !castNode(Const, operand)->constisnull;
}

bool MayRaise(const DecimalOperation& operation, const FunctionCall& call) {
  if (operation.failure != Failure::kByZero) return operation.failure != Failure::kNever;
  return !IsPresentLiteral(call.argument(1)) ||
         NumericView(VarlenaBytes(castNode(Const, call.argument(1))->constvalue)).digits() == 0;
}

bool NamesEpoch(Expr* field) {
  return IsPresentLiteral(field) && VarlenaBytes(castNode(Const, field)->constvalue) == "epoch";
}

class FormulaBuilder {
 public:
  // A formula is NULL, uncomputed, if any argument is. So a call that can raise an error becomes a
  // term only if it `is_alone`: nothing outside it can be NULL.
  TermPair OperandsOf(const List* arguments, bool is_alone) {
    TermPair terms;
    for (int place = 0; place < list_length(arguments); ++place) {
      terms[place] = TermOf(ExprAt(arguments, place),
                            is_alone && (list_length(arguments) == 1 ||
                                         IsPresentLiteral(ExprAt(arguments, 1 - place))));
    }
    return terms;
  }

  List* arguments() const { return arguments_; }

 private:
  TermPtr TermOf(Expr* value, bool is_alone) {
    if (IsIntegerType(TypeOf(value))) return MakeIntegerTerm(Argument(value));
    const FunctionCall call(WithoutRelabel(value));
    // A time bucket is computed once for each run of rows.
    Bucket bucket;
    if (pg::Call([&] {
          check_stack_depth();
          return !DependsOnRow(value) || RecognizeBucket(value, &bucket);
        })) {
      return MakeNumericTerm(Argument(value));
    }
    switch (call.function) {
      case F_NUMERIC_INT2:
      case F_NUMERIC_INT4:
      case F_NUMERIC_INT8:
        return MakeIntegerTerm(Argument(call.argument(0)));
      case F_NUMERIC_FLOAT4:
      case F_NUMERIC_FLOAT8:
        return MakeFloatTerm(Argument(call.argument(0)), ColumnTypeOf(call.argument(0)).kind);
      case F_EXTRACT_TEXT_TIMESTAMP:
      case F_EXTRACT_TEXT_TIMESTAMPTZ:
        if (NamesEpoch(call.argument(0))) return MakeEpochOfMoment(Argument(call.argument(1)));
        break;
      case F_EXTRACT_TEXT_INTERVAL:
        if (NamesEpoch(call.argument(0))) return MakeEpochOfSpan(Argument(call.argument(1)));
        break;
      default:
        const DecimalOperation* operation = DecimalOperationOf(call);
        if (operation != nullptr && operation->make_term != nullptr &&
            (is_alone || !MayRaise(*operation, call)))
          return operation->make_term(OperandsOf(call.arguments, is_alone));
    }
    return MakeNumericTerm(Argument(value));
  }

  size_t Argument(Expr* value) {
    arguments_ = pg::Call([&] { return lappend(arguments_, value); });
    return list_length(arguments_) - 1;
  }

  List* arguments_ = NIL;
};

}  // namespace

ExpressionPtr CompileDecimalFormula(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const DecimalOperation* operation = DecimalOperationOf(call);
  if (operation == nullptr) return nullptr;
  FormulaBuilder builder;
  FunctionPtr formula = operation->make_formula(builder.OperandsOf(call.arguments, true));
  return CompileCall(compiler, expression, builder.arguments(), std::move(formula));
}

ExpressionPtr CompileDecimalComparison(Compiler& compiler, OpExpr* call, Comparison comparison) {
  FormulaBuilder builder;
  TermPair operands = builder.OperandsOf(call->args, true);
  if (pg::Call([&] { return equal(builder.arguments(), call->args); })) return nullptr;
  const std::array holds = {HoldsFor(comparison, -1), HoldsFor(comparison, 0),
                            HoldsFor(comparison, 1)};
  const auto test = [holds](Decimal a, Decimal b) -> std::optional<bool> {
    if (!decimal_math::AlignScales(a, b)) return std::nullopt;
    return holds[int{a.value >= b.value} + int{a.value > b.value}];
  };
  return CompileCall(compiler, &call->xpr, builder.arguments(),
                     MakeFormula(test, std::move(operands)));
}

}  // namespace columnar
