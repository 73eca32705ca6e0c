// The value at a jsonb key: as jsonb, as text, or cast to a number.

#include <algorithm>
#include <array>

#include "executor/compile/calls.h"
#include "executor/compile/json_input.h"
#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "vector/kernels/decimal_math.h"
#include "vector/kernels/json_scalars.h"
#include "vector/kernels/leaves.h"

namespace columnar {
namespace {

constexpr FunctionKernel kJsonCasts[] = {
    {F_BOOL_JSONB, MakeRowFunction<json_scalars::ToBoolean>},
    {F_NUMERIC_JSONB, MakeRowFunction<json_scalars::ToDecimal>},
    {F_INT2_JSONB, MakeRowFunction<json_scalars::ToNumber<decimal_math::ToInteger<int16_t>>>},
    {F_INT4_JSONB, MakeRowFunction<json_scalars::ToNumber<decimal_math::ToInteger<int32_t>>>},
    {F_INT8_JSONB, MakeRowFunction<json_scalars::ToNumber<decimal_math::ToInteger<int64_t>>>},
    {F_FLOAT4_JSONB, MakeRowFunction<json_scalars::ToNumber<number_text::DecimalToFloat<float>>>},
    {F_FLOAT8_JSONB, MakeRowFunction<json_scalars::ToNumber<number_text::DecimalToFloat<double>>>},
};

// Computes value #>> '{}'.
FallbackPtr JsonTextFallback(Compiler& compiler) {
  Expr* text = pg::Call([] {
    return MakeCall(F_JSONB_EXTRACT_PATH_TEXT,
                    {makeNullConst(JSONBOID, -1, InvalidOid),
                     MakeValue(TEXTARRAYOID, PointerGetDatum(construct_empty_array(TEXTOID)))});
  });
  return CompileFallback(compiler, text, OnlyOperand(FunctionCall(text).argument(0)));
}

class JsonKeyValue final : public Expression {
 public:
  JsonKeyValue(std::unique_ptr<JsonKey> key, bool as_text, Compiler& compiler)
      : key_(std::move(key)),
        as_text_(as_text),
        of_integers_(kind(),
                     as_text ? MakeRowFunction(number_text::IntegerPrinter())
                             : MakeRowFunction(json_scalars::FromInteger()),
                     nullptr),
        of_others_(kind(),
                   as_text ? MakeRowFunction(json_scalars::ToText())
                           : MakeRowFunction(json_scalars::FromText()),
                   as_text ? JsonTextFallback(compiler) : nullptr) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    const JsonValues& values = key_->Read(batch, rows);
    if (values.form == native_form()) return values.column;
    FunctionCaller& convert = values.form == JsonForm::kIntegers ? of_integers_ : of_others_;
    return convert.Apply(std::array{&values.column}, rows, batch.rows());
  }

  std::optional<Zone> ZoneOf(ZoneSource& source) override {
    std::optional<Zone> zone = key_->ZoneOf(source);
    if (!zone || !zone->has_values || zone->json_form == native_form()) return zone;
    // As text, JSON's null is NULL.
    if (zone->json_form == JsonForm::kJsonb) return std::nullopt;
    zone->values.has_bounds = zone->values.has_sum = false;
    return zone;
  }

 private:
  ValueKind kind() const { return KindOfForm(native_form()); }
  JsonForm native_form() const { return as_text_ ? JsonForm::kStrings : JsonForm::kJsonb; }

  std::unique_ptr<JsonKey> key_;
  bool as_text_;
  FunctionCaller of_integers_;
  FunctionCaller of_others_;
};

// A cast of a key to an integer, which is no work where the key is stored as integers that fit.
class JsonInteger final : public Expression {
 public:
  JsonInteger(std::unique_ptr<JsonKey> key, int64_t greatest, ExpressionPtr general)
      : key_(std::move(key)), greatest_(greatest), general_(std::move(general)) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    const JsonValues& values = key_->Read(batch, rows);
    const bool fits = values.form == JsonForm::kIntegers &&
                      (ZoneOf(batch) || std::ranges::all_of(rows, [&](uint16_t row) {
                         return values.column.IsNull(row) || Fits(values.column.IntegerAt(row));
                       }));
    return fits ? values.column : general_->Evaluate(batch, rows);
  }

  std::optional<Zone> ZoneOf(ZoneSource& source) override {
    std::optional<Zone> zone = key_->ZoneOf(source);
    if (!zone || !zone->has_values) return zone;
    const bool fits = zone->json_form == JsonForm::kIntegers && zone->values.has_bounds &&
                      Fits(zone->values.min_integer) && Fits(zone->values.max_integer);
    return fits ? zone : std::nullopt;
  }

 private:
  bool Fits(int64_t value) const { return value <= greatest_ && value >= -greatest_ - 1; }

  std::unique_ptr<JsonKey> key_;
  int64_t greatest_;
  ExpressionPtr general_;
};

ExpressionPtr CompileJsonInteger(Compiler& compiler, Expr* cast) {
  const Oid type = exprType(AsNode(cast));
  if (type != INT2OID && type != INT4OID && type != INT8OID) return nullptr;
  const FunctionCall call(cast);
  Expr* operand = nullptr;
  if (IsA(cast, CoerceViaIO)) {
    operand = WithoutRelabel(castNode(CoerceViaIO, cast)->arg);
  } else if (call.function == F_INT2_JSONB || call.function == F_INT4_JSONB ||
             call.function == F_INT8_JSONB) {
    operand = call.argument(0);
  }
  if (operand == nullptr || !pg::Call([&] { return IsJsonAccess(operand); })) return nullptr;
  std::unique_ptr<JsonKey> key = JsonKeyOf(compiler, operand);
  if (!key) return nullptr;
  const int64_t greatest = type == INT8OID ? INT64_MAX : type == INT4OID ? INT32_MAX : INT16_MAX;
  ExpressionPtr general = IsA(cast, CoerceViaIO) ? CompileTextCast(compiler, cast)
                                                 : CompileByTable(compiler, cast, kJsonCasts);
  if (!general) return nullptr;
  return std::make_unique<JsonInteger>(std::move(key), greatest, std::move(general));
}

}  // namespace

ExpressionPtr CompileJsonValue(Compiler& compiler, Expr* expression) {
  if (!pg::Call([&] { return IsJsonAccess(expression); })) {
    ExpressionPtr integer = CompileJsonInteger(compiler, expression);
    return integer ? std::move(integer) : CompileByTable(compiler, expression, kJsonCasts);
  }
  if (std::unique_ptr<JsonKey> key = JsonKeyOf(compiler, expression)) {
    return std::make_unique<JsonKeyValue>(std::move(key), exprType(AsNode(expression)) == TEXTOID,
                                          compiler);
  }
  Column null;
  null.Reset(ColumnTypeOf(expression).kind);
  null.AppendNull();
  return MakeConstant(std::move(null));
}

}  // namespace columnar
