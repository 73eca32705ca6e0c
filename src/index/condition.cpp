#include "index/condition.h"

#include <algorithm>
#include <functional>

#include "index/comparison.h"
#include "index/json_condition.h"
#include "index/match_catalog.h"
#include "index/operation.h"
#include "index/search_value.h"
#include "index/searched_text.h"
#include "index/text_condition.h"
#include "pg/compat_search.h"
#include "pg/memory.h"
#include "text/search/value_search.h"

namespace columnar {
namespace {

// Each search of an array's element keeps its own rows.
constexpr size_t kMostSearchesForArray = 256;

Condition CombineConditions(bool needs_all, std::vector<Condition> children) {
  IndexAnswer worst = IndexAnswer::kSettles;
  bool any_helps = false;
  for (const Condition& child : children) {
    worst = std::min(worst, child.answer);
    any_helps |= child.answer != IndexAnswer::kNone;
  }
  if (worst == IndexAnswer::kNone && !(needs_all && any_helps)) return {};
  Condition combined;
  combined.kind = needs_all ? Condition::Kind::kAnd : Condition::Kind::kOr;
  combined.answer = std::max(worst, IndexAnswer::kNarrows);
  combined.children = std::move(children);
  return combined;
}

Condition NoRows() { return CombineConditions(/*needs_all=*/false, {}); }

class QualTranslator {
 public:
  QualTranslator(const std::vector<IndexedColumn>& columns, PlanState* parent)
      : columns_(columns), parent_(parent) {}

  Condition Translate(Expr* qual, bool negated) {
    pg::Call([] {
      check_stack_depth();
      CHECK_FOR_INTERRUPTS();
    });
    if (is_notclause(qual)) return Translate(get_notclausearg(qual), !negated);
    if (IsA(qual, BoolExpr)) {
      List* arguments = castNode(BoolExpr, qual)->args;
      std::vector<Condition> children;
      children.reserve(list_length(arguments));
      for (int i = 0; i < list_length(arguments); ++i) {
        children.push_back(Translate(static_cast<Expr*>(list_nth(arguments, i)), negated));
      }
      return CombineConditions(is_andclause(qual) != negated, std::move(children));
    }
    if (IsA(qual, NullTest)) return TranslateNullTest(castNode(NullTest, qual), negated);
    const std::optional<Operation> operation = pg::Call([&] { return AsOperation(qual, negated); });
    return operation ? TranslateOperation(*operation) : Condition();
  }

 private:
  using ValueTranslator = std::function<Condition(Datum value)>;

  // An operand, and the index that has it.
  struct Target {
    const IndexedColumn* column = nullptr;
    // If the index has whole documents, the way to the operand within them.
    std::vector<std::string> keys;
    bool is_text = false;
  };

  Target FindTarget(Expr* operand) const {
    std::optional<ColumnPath> path = ColumnPathOf(operand);
    if (!path) return {};
    const bool is_text =
        pg::Call([&] { return exprType(reinterpret_cast<Node*>(operand)); }) == TEXTOID;
    // The index of a key has its text, not its jsonb.
    const IndexedColumn* column =
        FindIndexedColumn(columns_, is_text ? *path : ColumnPath{path->column, {}});
    if (column == nullptr || (column->path != *path && !column->spec.has_documents)) return {};
    if (!column->spec.has_documents) path->keys.clear();
    return {column, std::move(path->keys), is_text};
  }

  Condition TranslateNullTest(const NullTest* test, bool negated) const {
    const Target target = test->argisrow ? Target() : FindTarget(test->arg);
    if (target.column == nullptr) return {};
    negated ^= test->nulltesttype == IS_NOT_NULL;
    if (target.keys.empty())
      return SearchCondition(*target.column, std::make_unique<NullSearch>(), negated);
    return negated ? JsonPathCondition(*target.column, target.keys) : Condition();
  }

  Condition TranslateOperation(const Operation& operation) const {
    LikeCase folding = LikeCase::kKept;
    const Target target =
        FindTarget(pg::Call([&] { return WithoutCaseFunction(operation.operand, folding); }));
    if (target.column == nullptr) return {};
    const IndexedColumn& column = *target.column;
    const bool negated = operation.negated;
    const Oid function = pg::Call([&] { return get_opcode(operation.operator_oid); });
    if (const auto match = pg::Call([&] { return FindMatchFunction(function); })) {
      if (folding != LikeCase::kKept || !column.spec.analysis ||
          (column.spec.has_documents && !target.is_text) ||
          (match->kind && column.spec.analysis != Analysis())) {
        return {};
      }
      return ForEachValue(operation,
                          SearchCondition(column, nullptr, negated, !column.spec.has_documents),
                          [&](Datum value) {
                            return MatchCondition(column, target.keys, match->kind, value, negated);
                          });
    }
    if (column.spec.HasWholeValues())
      return folding == LikeCase::kKept ? TranslateComparison(operation, column) : Condition();

    if (column.spec.has_documents && !target.is_text) {
      if (!IsJsonSearchFunction(function)) return {};
      return ForEachValue(operation, SearchCondition(column, nullptr, negated, /*settles=*/false),
                          [&](Datum value) {
                            return JsonCondition(column, target.keys, function, value, negated);
                          });
    }
    const std::optional<TextTest> test = TextTest::Of(function, operation.collation, folding);
    if (!test) return {};
    return ForEachValue(
        operation, SearchCondition(column, nullptr, negated, /*settles=*/false),
        [&](Datum value) { return TextCondition(column, target.keys, *test, value, negated); });
  }

  Condition TranslateComparison(const Operation& operation, const IndexedColumn& column) const {
    const Oid value_type = pg::Call([&] {
      const Oid type = exprType(reinterpret_cast<Node*>(operation.value));
      return operation.is_array ? get_base_element_type(type) : type;
    });
    const Comparison comparison =
        Comparison::Of(operation.operator_oid, operation.collation, operation.operand, value_type);
    // Any other operator might fail on a value that only deleted rows have.
    if (comparison.strategy == InvalidStrategy && !IsLikeOperator(operation.operator_oid))
      return {};
    if (operation.needs_all) return {};
    if (parent_ == nullptr) return SearchCondition(column, nullptr, operation.negated);

    const std::optional<std::vector<NullableDatum>> elements = ValuesOf(operation);
    // With an empty array, even a NULL row has a definite answer.
    if (!elements || elements->empty()) return {};
    std::vector<Datum> values;
    for (const NullableDatum& element : *elements) {
      if (!element.isnull) values.push_back(element.value);
    }
    if (operation.negated && values.size() < elements->size()) return NoRows();
    std::unique_ptr<RunSearch> search =
        MakeComparisonSearch(column, comparison, values, parent_->state->es_query_cxt);
    return search ? SearchCondition(column, std::move(search), operation.negated) : Condition();
  }

  Condition ForEachValue(const Operation& operation, Condition if_not_known,
                         const ValueTranslator& translate) const {
    const std::optional<std::vector<NullableDatum>> values = ValuesOf(operation);
    if (!values) return if_not_known;
    if (values->size() > kMostSearchesForArray) return {};
    std::vector<Condition> children;
    for (const NullableDatum& value : *values) {
      pg::CheckForInterrupts();
      children.push_back(value.isnull ? NoRows() : translate(value.value));
    }
    if (children.size() == 1) return std::move(children[0]);
    return CombineConditions(operation.needs_all != operation.negated, std::move(children));
  }

  // A NULL array acts as one NULL does.
  std::optional<std::vector<NullableDatum>> ValuesOf(const Operation& operation) const {
    const auto value = pg::Call([&] { return EvaluateSearchValue(operation.value, parent_); });
    if (!value) return std::nullopt;
    std::vector<NullableDatum> values;
    if (!operation.is_array || value->isnull) {
      values.push_back(*value);
      return values;
    }
    pg::Call([&] {
      ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(value->value), 0, nullptr);
      for (NullableDatum element; array_iterate(elements, &element.value, &element.isnull);) {
        values.push_back(element);
      }
    });
    return values;
  }

  const std::vector<IndexedColumn>& columns_;
  PlanState* parent_;
};

}  // namespace

Condition SearchCondition(const IndexedColumn& column, std::unique_ptr<RunSearch> search,
                          bool negated, bool settles) {
  // Rows that only may pass say nothing about those that fail.
  if (negated && !settles) return {};
  return {Condition::Kind::kSearch,
          settles ? IndexAnswer::kSettles : IndexAnswer::kNarrows,
          {},
          &column,
          std::move(search),
          negated};
}

bool Condition::CanFailOnRows() const {
  return kind == Kind::kUnknown || (search != nullptr && search->calls_functions()) ||
         std::ranges::any_of(children, &Condition::CanFailOnRows);
}

void Condition::ListColumns(std::vector<const IndexedColumn*>& columns) const {
  if (column != nullptr && std::find(columns.begin(), columns.end(), column) == columns.end()) {
    columns.push_back(column);
  }
  for (const Condition& child : children) child.ListColumns(columns);
}

Condition TranslateQual(Expr* qual, const std::vector<IndexedColumn>& columns, PlanState* parent) {
  const pg::ScratchContext scratch;
  return QualTranslator(columns, parent).Translate(qual, /*negated=*/false);
}

}  // namespace columnar
