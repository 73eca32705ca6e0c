#include "executor/compile/json_input.h"

#include <string>
#include <vector>

#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "vector/kernels/leaves.h"

namespace columnar {
namespace {

// Appends the keys, outermost first, and returns the column; null if a key is NULL.
const Var* CollectJsonPath(Compiler& compiler, Expr* expression, std::vector<std::string>& path) {
  expression = WithoutRelabel(expression);
  if (IsA(expression, Var)) return castNode(Var, expression);
  if (IsA(expression, SubscriptingRef)) {
    const SubscriptingRef* reference = castNode(SubscriptingRef, expression);
    const Var* column = CollectJsonPath(compiler, reference->refexpr, path);
    for (int place = 0; place < list_length(reference->refupperindexpr); ++place) {
      path.emplace_back(
          VarlenaBytes(list_nth_node(Const, reference->refupperindexpr, place)->constvalue));
    }
    return column;
  }
  const FunctionCall call(expression);
  const Var* column = CollectJsonPath(compiler, call.argument(0), path);
  const NullableDatum keys = compiler.Evaluate(call.argument(1));
  if (keys.isnull) return nullptr;
  if (call.function == F_JSONB_EXTRACT_PATH || call.function == F_JSONB_EXTRACT_PATH_TEXT) {
    for (std::string& key : TextElements(keys.value)) path.push_back(std::move(key));
  } else {
    path.emplace_back(VarlenaBytes(keys.value));
  }
  return column;
}

}  // namespace

std::optional<InputId> JsonInputOf(Compiler& compiler, Expr* expression) {
  std::vector<std::string> path;
  const Var* column = CollectJsonPath(compiler, expression, path);
  if (column == nullptr) return std::nullopt;
  return path.empty() ? compiler.InputOf(column) : compiler.KeyInputOf(column, path);
}

std::unique_ptr<JsonKey> JsonKeyOf(Compiler& compiler, Expr* expression) {
  std::vector<std::string> path;
  const Var* column = CollectJsonPath(compiler, expression, path);
  if (column == nullptr) return nullptr;
  if (const auto input = compiler.KeyInputOf(column, path)) return MakeStoredKey(*input);
  return MakeExtractedKey(MakeColumnInput(compiler.InputOf(column)), std::move(path));
}

std::vector<std::string> TextElements(Datum array) {
  std::vector<std::string> elements;
  pg::Call([&] {
    ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(array), 0, nullptr);
    NullableDatum element{};
    while (array_iterate(iterator, &element.value, &element.isnull)) {
      if (!element.isnull) elements.emplace_back(VarlenaBytes(element.value));
    }
  });
  return elements;
}

}  // namespace columnar
