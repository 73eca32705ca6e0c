// The value at a jsonb key: as jsonb, as text, or cast to a number.

#include <algorithm>
#include <array>
#include <charconv>

#include "executor/compile/json_input.h"
#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "pg/memory.h"
#include "vector/column_access.h"
#include "vector/kernels/leaves.h"
#include "vector/kernels/representatives.h"

namespace columnar {
namespace {

constexpr ColumnType kJsonbColumn{ValueKind::kJsonb, -1};

// As ->> does. Jumps.
void AppendJsonAsText(const JsonValues& values, uint32_t row, Column& out) {
  if (values.form == JsonForm::kIntegers) {
    std::array<char, MAXINT8LEN> digits{};
    const auto end = std::to_chars(digits.begin(), digits.end(), values.column.IntegerAt(row));
    return out.AppendBytes({digits.data(), end.ptr});
  }
  Jsonb* json = DatumGetJsonbP(BytesToDatum(values.column.BytesAt(row), kJsonbColumn));
  JsonbValue scalar;
  if (JsonbExtractScalar(&json->root, &scalar)) {
    if (scalar.type == jbvNull) return out.AppendNull();
    if (scalar.type == jbvString) {
      return out.AppendBytes({scalar.val.string.val, static_cast<size_t>(scalar.val.string.len)});
    }
  }
  CheckRoomFor(out, MaxAllocSize);
  out.AppendBytes(JsonbToCString(nullptr, &json->root, VARSIZE(json)));
}

// As -> does. Jumps.
void AppendJsonAsJsonb(const JsonValues& values, uint32_t row, Column& out) {
  JsonbValue scalar;
  if (values.form == JsonForm::kIntegers) {
    scalar.type = jbvNumeric;
    scalar.val.numeric = int64_to_numeric(values.column.IntegerAt(row));
  } else {
    const std::string_view text = values.column.BytesAt(row);
    scalar.type = jbvString;
    scalar.val.string.val = const_cast<char*>(text.data());
    scalar.val.string.len = static_cast<int>(text.size());
  }
  AppendDatum(out, kJsonbColumn, PointerGetDatum(JsonbValueToJsonb(&scalar)));
}

class JsonKeyValue final : public Expression {
 public:
  JsonKeyValue(std::unique_ptr<JsonKey> key, bool as_text, ExprContext* context)
      : key_(std::move(key)), as_text_(as_text), context_(context) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    const JsonValues& values = key_->Read(batch, rows);
    if (values.form == native_form()) return values.column;
    result_.Reset(as_text_ ? ValueKind::kBytes : ValueKind::kJsonb);
    const Rows chosen = representatives_.Choose(std::array{&values.column}, rows, batch.rows());
    const pg::ContextScope scope(context_->ecxt_per_tuple_memory);
    pg::Call([&] {
      for (const uint16_t row : chosen) {
        if (values.column.IsNull(row)) {
          result_.AppendNull();
        } else {
          (as_text_ ? AppendJsonAsText : AppendJsonAsJsonb)(values, row, result_);
        }
      }
      ResetExprContext(context_);
    });
    representatives_.Spread(result_);
    return result_;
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
  JsonForm native_form() const { return as_text_ ? JsonForm::kStrings : JsonForm::kJsonb; }

  std::unique_ptr<JsonKey> key_;
  bool as_text_;
  ExprContext* context_;
  Representatives representatives_;
  Column result_;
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
  return std::make_unique<JsonInteger>(std::move(key), greatest, CompileGeneral(compiler, cast));
}

}  // namespace

ExpressionPtr CompileJsonValue(Compiler& compiler, Expr* expression) {
  if (!pg::Call([&] { return IsJsonAccess(expression); })) {
    return CompileJsonInteger(compiler, expression);
  }
  if (std::unique_ptr<JsonKey> key = JsonKeyOf(compiler, expression)) {
    return std::make_unique<JsonKeyValue>(std::move(key), exprType(AsNode(expression)) == TEXTOID,
                                          compiler.context());
  }
  Column null;
  null.Reset(ColumnTypeOf(expression).kind);
  null.AppendNull();
  return MakeConstant(std::move(null));
}

}  // namespace columnar
