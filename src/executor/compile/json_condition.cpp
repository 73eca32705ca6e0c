// The jsonb operators =, @>, ?, ?| and ?& with a constant, restated as tests of single keys.

#include <charconv>
#include <string>
#include <vector>

#include "executor/compile/json_input.h"
#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "vector/kernels/compare.h"
#include "vector/kernels/leaves.h"
#include "vector/kernels/logic.h"

namespace columnar {
namespace {

// Each key of a longer pattern would be read apart, which costs more than the whole document.
constexpr size_t kMaxKeyTests = 16;

// Compares the stored values directly in the blocks where they have the constant's form.
class JsonKeyEquals final : public Predicate {
 public:
  JsonKeyEquals(InputId input, const Column& constant, PredicatePtr general)
      : input_(input),
        form_(constant.kind == ValueKind::kJsonb ? JsonForm::kJsonb
              : IsBytes(constant.kind)           ? JsonForm::kStrings
                                                 : JsonForm::kIntegers),
        direct_(MakeConstantComparison(MakeColumnInput(input), Comparison::kEqual, constant)),
        general_(std::move(general)) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    (batch.ReadJson(input_).form == form_ ? direct_ : general_)->Select(batch, wanted, rows);
  }
  Outcomes Judge(ZoneSource& source) override {
    const std::optional<Zone> zone = source.ZoneOf(input_);
    if (zone && (!zone->has_values || zone->json_form == form_)) return direct_->Judge(source);
    return {};
  }

 private:
  InputId input_;
  JsonForm form_;
  PredicatePtr direct_;
  PredicatePtr general_;
};

// A test of a document that is true exactly where `by_keys` is, and NULL only for a NULL document.
class JsonDocumentTest final : public Predicate {
 public:
  JsonDocumentTest(InputId document, bool only_for_objects, PredicatePtr by_keys,
                   PredicatePtr general)
      : document_(document),
        only_for_objects_(only_for_objects),
        by_keys_(MakeIs(std::move(by_keys), true)),
        general_(std::move(general)) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    const bool keys_decide = KeysApply(batch) && (wanted || !MayBeNull(batch));
    (keys_decide ? by_keys_ : general_)->Select(batch, wanted, rows);
  }
  Outcomes Judge(ZoneSource& source) override {
    if (!KeysApply(source)) return {};
    Outcomes outcomes = by_keys_->Judge(source);
    outcomes.may_be_null = MayBeNull(source);
    return outcomes;
  }

 private:
  bool KeysApply(ZoneSource& source) const {
    return !only_for_objects_ || source.HasOnlyObjects(document_);
  }
  bool MayBeNull(ZoneSource& source) const {
    const std::optional<Zone> zone = source.ZoneOf(document_);
    return !zone || zone->has_nulls;
  }

  InputId document_;
  bool only_for_objects_;
  PredicatePtr by_keys_;
  PredicatePtr general_;
};

// Jumps.
Expr* CallWithConstant(Oid function, Oid result_type, Expr* left, Oid right_type, void* right) {
  Const* constant = makeConst(right_type, -1, InvalidOid, -1, PointerGetDatum(right), false, false);
  return AsExpr(makeFuncExpr(function, result_type, lappend(lappend(NIL, left), constant),
                             InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

// Jumps.
Expr* KeyOfDocument(Expr* document, std::string_view key) {
  return CallWithConstant(F_JSONB_OBJECT_FIELD, JSONBOID, document, TEXTOID,
                          cstring_to_text_with_len(key.data(), static_cast<int>(key.size())));
}

// Appends tests of single keys that together say "document @> pattern", for an object that is not
// empty. Jumps.
List* AppendKeyTests(List* tests, Expr* document, JsonbContainer* pattern) {
  check_stack_depth();
  JsonbIterator* iterator = JsonbIteratorInit(pattern);
  JsonbValue value;
  Expr* key = nullptr;
  while (const JsonbIteratorToken token = JsonbIteratorNext(&iterator, &value, true)) {
    if (token == WJB_KEY) {
      key = KeyOfDocument(document, std::string_view(value.val.string.val, value.val.string.len));
    }
    if (token != WJB_VALUE) continue;
    const bool is_nested = value.type == jbvBinary;
    if (is_nested && JsonContainerIsObject(value.val.binary.data) &&
        JsonContainerSize(value.val.binary.data) > 0) {
      tests = AppendKeyTests(tests, key, value.val.binary.data);
    } else {
      tests = lappend(tests, CallWithConstant(is_nested ? F_JSONB_CONTAINS : F_JSONB_EQ, BOOLOID,
                                              key, JSONBOID, JsonbValueToJsonb(&value)));
    }
  }
  return tests;
}

PredicatePtr ContainsByKeys(Compiler& compiler, Expr* document, Datum constant) {
  const List* tests = pg::Call([&] {
    Jsonb* pattern = DatumGetJsonbP(constant);
    return JB_ROOT_IS_OBJECT(pattern) ? AppendKeyTests(NIL, document, &pattern->root) : NIL;
  });
  std::vector<PredicatePtr> operands(list_length(tests));
  if (operands.empty() || operands.size() > kMaxKeyTests) return nullptr;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!JsonInputOf(compiler, FunctionCall(ExprAt(tests, i)).argument(0))) return nullptr;
    operands[i] = compiler.Condition(ExprAt(tests, i));
  }
  return MakeAnd(std::move(operands));
}

PredicatePtr ExistsByKeys(Compiler& compiler, Expr* document, Oid function, Datum constant) {
  const std::vector<std::string> keys = function == F_JSONB_EXISTS
                                            ? std::vector{std::string(VarlenaBytes(constant))}
                                            : TextElements(constant);
  if (keys.empty() || keys.size() > kMaxKeyTests) return nullptr;
  std::vector<PredicatePtr> operands;
  for (const std::string& key : keys) {
    const std::optional<InputId> input =
        JsonInputOf(compiler, pg::Call([&] { return KeyOfDocument(document, key); }));
    if (!input) return nullptr;
    operands.push_back(MakeNot(MakeIsNull(MakeColumnInput(*input))));
  }
  return function == F_JSONB_EXISTS_ALL ? MakeAnd(std::move(operands))
                                        : MakeOr(std::move(operands));
}

// A JSON scalar as a key is stored; a column of no rows if equal values can differ in their bytes.
Column StoredFormOf(Datum constant) {
  Column column;
  pg::Call([&] {
    JsonbValue scalar;
    if (!JsonbExtractScalar(&DatumGetJsonbP(constant)->root, &scalar)) return;
    if (scalar.type == jbvString) {
      column.Reset(ValueKind::kBytes);
      column.AppendBytes(std::string_view(scalar.val.string.val, scalar.val.string.len));
    } else if (scalar.type == jbvNumeric) {
      const std::string_view digits = numeric_normalize(scalar.val.numeric);
      int64_t value = 0;
      const auto parsed = std::from_chars(digits.begin(), digits.end(), value);
      if (parsed.ec == std::errc() && parsed.ptr == digits.end()) column.AppendInteger(value);
    } else {
      // true, false and null have one binary form each.
      column.Reset(ValueKind::kJsonb);
      column.AppendBytes(VarlenaBytes(constant));
    }
  });
  return column;
}

}  // namespace

PredicatePtr CompileJsonCondition(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const bool tests_existence = call.function == F_JSONB_EXISTS ||
                               call.function == F_JSONB_EXISTS_ANY ||
                               call.function == F_JSONB_EXISTS_ALL;
  if (!tests_existence && call.function != F_JSONB_CONTAINS && call.function != F_JSONB_EQ) {
    return nullptr;
  }
  Expr* document = WithoutRelabel(call.argument(0));
  const bool is_key = pg::Call([&] { return IsJsonAccess(document); });
  const bool is_column = IsA(document, Var) && ColumnTypeOf(document).kind == ValueKind::kJsonb;
  if ((!is_key && !is_column) || pg::Call([&] { return DependsOnRow(call.argument(1)); })) {
    return nullptr;
  }
  const NullableDatum constant = compiler.Evaluate(call.argument(1));
  const std::optional<InputId> input = JsonInputOf(compiler, document);
  if (constant.isnull) return MakeConstantPredicate(std::nullopt);
  if (!input) return nullptr;

  if (call.function == F_JSONB_EQ) {
    const Column stored = StoredFormOf(constant.value);
    if (!is_key || stored.rows == 0) return nullptr;
    return std::make_unique<JsonKeyEquals>(*input, stored,
                                           CompileGeneralCondition(compiler, expression));
  }
  // The existence operators also look among an array's elements.
  PredicatePtr by_keys = tests_existence
                             ? ExistsByKeys(compiler, document, call.function, constant.value)
                             : ContainsByKeys(compiler, document, constant.value);
  if (!by_keys) return nullptr;
  return std::make_unique<JsonDocumentTest>(*input, tests_existence, std::move(by_keys),
                                            CompileGeneralCondition(compiler, expression));
}

}  // namespace columnar
