// Operators, functions and casts of integers, floats and numeric.

#include <cstring>

#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/compile/row_evaluator.h"
#include "executor/expression_shapes.h"
#include "functions/integer_datum.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "vector/kernels/arithmetic.h"
#include "vector/kernels/decimal_math.h"
#include "vector/kernels/float_math.h"
#include "vector/kernels/linear.h"
#include "vector/kernels/number_text.h"
#include "vector/kernels/row_function.h"

namespace columnar {
namespace {

constexpr FunctionKernel kNumberKernels[] = {
    {F_ABS_INT2, MakeRowFunction<arithmetic::Absolute<int16_t>>},
    {F_ABS_INT4, MakeRowFunction<arithmetic::Absolute<int32_t>>},
    {F_ABS_INT8, MakeRowFunction<arithmetic::Absolute<int64_t>>},
    {F_ABS_FLOAT4, MakeRowFunction<arithmetic::Absolute<double>>},
    {F_ABS_FLOAT8, MakeRowFunction<arithmetic::Absolute<double>>},
    {F_MOD_INT2_INT2, MakeRowFunction<arithmetic::Remainder>},
    {F_MOD_INT4_INT4, MakeRowFunction<arithmetic::Remainder>},
    {F_MOD_INT8_INT8, MakeRowFunction<arithmetic::Remainder>},

    {F_ROUND_FLOAT8, MakeRowFunction<float_math::Round>},
    {F_TRUNC_FLOAT8, MakeRowFunction<float_math::Truncate>},
    {F_FLOOR_FLOAT8, MakeRowFunction<float_math::Floor>},
    {F_CEIL_FLOAT8, MakeRowFunction<float_math::Ceiling>},
    {F_CEILING_FLOAT8, MakeRowFunction<float_math::Ceiling>},
    {F_SIGN_FLOAT8, MakeRowFunction<float_math::Sign>},
    {F_SQRT_FLOAT8, MakeRowFunction<float_math::SquareRoot>},
    {F_DSQRT, MakeRowFunction<float_math::SquareRoot>},
    {F_LN_FLOAT8, MakeRowFunction<float_math::NaturalLogarithm>},
    {F_LOG_FLOAT8, MakeRowFunction<float_math::CommonLogarithm>},
    {F_LOG10_FLOAT8, MakeRowFunction<float_math::CommonLogarithm>},
    {F_EXP_FLOAT8, MakeRowFunction<float_math::Exponential>},
    {F_POWER_FLOAT8_FLOAT8, MakeRowFunction<float_math::Power>},
    {F_POW_FLOAT8_FLOAT8, MakeRowFunction<float_math::Power>},
    {F_DPOW, MakeRowFunction<float_math::Power>},
    {F_WIDTH_BUCKET_FLOAT8_FLOAT8_FLOAT8_INT4, MakeRowFunction<float_math::WidthBucket>},

    {F_WIDTH_BUCKET_NUMERIC_NUMERIC_NUMERIC_INT4, MakeRowFunction<decimal_math::WidthBucket>},

    {F_NUMERIC_INT2, MakeRowFunction<decimal_math::FromInteger>},
    {F_NUMERIC_INT4, MakeRowFunction<decimal_math::FromInteger>},
    {F_NUMERIC_INT8, MakeRowFunction<decimal_math::FromInteger>},
    {F_NUMERIC_FLOAT4, MakeRowFunction<number_text::FloatToDecimal<float>>},
    {F_NUMERIC_FLOAT8, MakeRowFunction<number_text::FloatToDecimal<double>>},
};

// From the narrowest to the widest.
enum class MachineNumber : uint8_t { kInt16, kInt32, kInt64, kFloat32, kFloat64 };

bool IsMachineFloat(MachineNumber type) { return type >= MachineNumber::kFloat32; }

std::optional<MachineNumber> MachineNumberOf(const Expr* expression) {
  constexpr std::array<Oid, 5> kTypes = {INT2OID, INT4OID, INT8OID, FLOAT4OID, FLOAT8OID};
  const auto* found = std::ranges::find(kTypes, TypeOf(expression));
  if (found == kTypes.end()) return std::nullopt;
  return static_cast<MachineNumber>(found - kTypes.begin());
}

// What `name` does to operands that are no wider than T. An empty name stands for a cast.
template <typename T>
FunctionPtr MachineKernel(std::string_view name, int operands, MachineNumber first) {
  using namespace arithmetic;
  if (name.empty()) {
    return IsMachineFloat(first) ? MakeRowFunction<FromFloat<T>>()
                                 : MakeRowFunction<FromInteger<T>>();
  }
  if (operands == 1) return name == "-" ? MakeRowFunction<Negate<T>>() : nullptr;
  if (name == "+") return MakeRowFunction<Add<T>>();
  if (name == "-") return MakeRowFunction<Subtract<T>>();
  if (name == "*") return MakeRowFunction<Multiply<T>>();
  if (name == "/") return MakeRowFunction<Divide<T>>();
  if (name == "%") return MakeRowFunction<Remainder>();
  if (name == "&") return MakeRowFunction<BitwiseAnd>();
  if (name == "#") return MakeRowFunction<BitwiseXor>();
  if constexpr (std::is_integral_v<T>) {
    if (name == "<<") return MakeRowFunction<ShiftedLeft<T>>();
    if (name == ">>") return MakeRowFunction<ShiftedRight<T>>();
  }
  return name == "|" ? MakeRowFunction<BitwiseOr>() : nullptr;
}

// Jumps.
bool IsCastFunction(const FuncExpr* call) {
  Oid function = InvalidOid;
  find_coercion_pathway(call->funcresulttype, TypeOf(linitial(call->args)), COERCION_EXPLICIT,
                        &function);
  return function == call->funcid;
}

// For +, - and * of an integer and a constant.
std::optional<LinearForm> LinearFormOf(const FunctionCall& call, std::string_view name,
                                       MachineNumber result) {
  if (IsMachineFloat(result) || list_length(call.arguments) != 2) return std::nullopt;
  const int place = IsA(call.argument(0), Const) ? 1 : 0;
  if (!IsA(call.argument(1 - place), Const)) return std::nullopt;
  const Const* constant = castNode(Const, call.argument(1 - place));
  const int64_t value = IntegerOfDatum(constant->constvalue, constant->consttype);
  if (constant->constisnull || value == INT64_MIN) return std::nullopt;
  constexpr int64_t kGreatest[] = {INT16_MAX, INT32_MAX, INT64_MAX};
  const auto form = [&](int64_t factor, int64_t offset) {
    return LinearForm{static_cast<size_t>(place), factor, offset,
                      kGreatest[static_cast<size_t>(result)]};
  };
  if (name == "+") return form(1, value);
  if (name == "-") return place == 0 ? form(1, -value) : form(-1, value);
  return name == "*" ? std::optional(form(value, 0)) : std::nullopt;
}

// The operators and casts among the five machine types, which are too many to list.
ExpressionPtr CompileMachineArithmetic(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const std::optional<MachineNumber> result = MachineNumberOf(expression);
  if (!result || call.arguments == NIL || call.function >= FirstGenbkiObjectId) return nullptr;
  const std::optional<MachineNumber> first = MachineNumberOf(call.argument(0));
  if (!first || !MachineNumberOf(AsExpr(llast(call.arguments)))) return nullptr;
  const char* name = "";
  if (IsA(expression, OpExpr)) {
    const Oid id = castNode(OpExpr, expression)->opno;
    if (id >= FirstGenbkiObjectId) return nullptr;
    name = pg::Call([&] { return get_opname(id); });
  } else if (!pg::Call([&] { return IsCastFunction(castNode(FuncExpr, expression)); })) {
    return nullptr;
  } else if (IsMachineFloat(*first) == IsMachineFloat(*result) && *first <= *result) {
    // Values are held at full width, so widening changes nothing.
    return compiler.Value(call.argument(0));
  }
  constexpr std::array kByResult = {MachineKernel<int16_t>, MachineKernel<int32_t>,
                                    MachineKernel<int64_t>, MachineKernel<float>,
                                    MachineKernel<double>};
  FunctionPtr kernel =
      kByResult[static_cast<size_t>(*result)](name, list_length(call.arguments), *first);
  if (!kernel) return nullptr;
  const std::optional<LinearForm> form = LinearFormOf(call, name, *result);
  if (!form) return CompileCall(compiler, expression, call.arguments, std::move(kernel));
  return MakeLinearCall(CompileOperands(compiler, call.arguments),
                        CompileCaller(compiler, expression, call.arguments, std::move(kernel)),
                        *form);
}

// The one integer column that an expression depends on, if it takes more than a little arithmetic.
// Jumps.
Var* ArgumentWorthRemembering(Expr* expression) {
  Var* argument = nullptr;
  bool is_costly = false;
  const bool has_others = AnyNode(expression, [&](Node* node) {
    if (IsA(node, Var)) {
      if (argument == nullptr) argument = castNode(Var, node);
      return !equal(argument, node);
    }
    if (IsA(node, FuncExpr)) {
      const FuncExpr* call = castNode(FuncExpr, node);
      is_costly |= call->funcresulttype == NUMERICOID ||
                   (call->funcresulttype == FLOAT8OID && call->funcformat == COERCE_EXPLICIT_CALL);
    }
    return false;
  });
  if (has_others || !is_costly || argument == nullptr) return nullptr;
  const std::optional<MachineNumber> type = MachineNumberOf(&argument->xpr);
  return type && !IsMachineFloat(*type) ? argument : nullptr;
}

}  // namespace

ExpressionPtr CompileNumberFunction(Compiler& compiler, Expr* expression) {
  if (FunctionCall(expression).function == F_INT4_BOOL) {
    return compiler.Value(FunctionCall(expression).argument(0));
  }
  if (ExpressionPtr kernel = CompileByTable(compiler, expression, kNumberKernels)) return kernel;
  return CompileMachineArithmetic(compiler, expression);
}

ExpressionPtr CompileRememberedNumber(Compiler& compiler, Expr* expression) {
  if (compiler.has_stand_ins()) return nullptr;
  Var* argument = pg::Call([&] { return ArgumentWorthRemembering(expression); });
  if (argument == nullptr) return nullptr;
  Node* body = pg::Call([&] {
    return ReplaceNodes(expression, [](Node* node) {
      return IsA(node, Var) ? StandInFor(AsExpr(node), 0) : nullptr;
    });
  });
  return Remembering(compiler.Value(&argument->xpr), compiler.ValueOfStandIns(AsExpr(body)));
}

}  // namespace columnar
