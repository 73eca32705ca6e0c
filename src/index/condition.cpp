#include "index/condition.h"

#include <algorithm>
#include <functional>

#include "index/comparison.h"
#include "index/match_catalog.h"
#include "index/search_value.h"
#include "index/searched_text.h"
#include "pg/compat_search.h"
#include "pg/memory.h"
#include "text/search/like_search.h"
#include "text/search/match_search.h"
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

Condition SearchCondition(const IndexedColumn& column, std::unique_ptr<RunSearch> search,
                          bool negated, bool settles = true) {
  // Rows that only may pass say nothing about those that fail.
  if (negated && !settles) return {};
  return {Condition::Kind::kSearch,
          settles ? IndexAnswer::kSettles : IndexAnswer::kNarrows,
          {},
          &column,
          std::move(search),
          negated};
}

// operand OPERATOR value, or operand OPERATOR ANY (value), or the same with ALL.
struct Operation {
  Oid operator_oid = InvalidOid;
  Oid collation = InvalidOid;
  Expr* operand = nullptr;
  Expr* value = nullptr;
  bool is_array = false;
  bool needs_all = false;
  bool negated = false;

  // NOT (x <> ALL (a)) is x = ANY (a), and so on.
  void UseNegator() {
    operator_oid = get_negator(operator_oid);
    needs_all = is_array && !needs_all;
    negated = !negated;
  }
};

bool IsLikeOperator(Oid operator_oid) {
  return operator_oid == OID_TEXT_LIKE_OP || operator_oid == OID_TEXT_ICLIKE_OP;
}

// Calls PostgreSQL unguarded.
std::optional<Operation> AsOperation(Expr* qual, bool negated) {
  Operation operation = {.negated = negated};
  List* arguments = NIL;
  if (IsA(qual, OpExpr)) {
    const OpExpr* node = castNode(OpExpr, qual);
    operation.operator_oid = node->opno;
    operation.collation = node->inputcollid;
    arguments = node->args;
  } else if (IsA(qual, ScalarArrayOpExpr)) {
    const ScalarArrayOpExpr* node = castNode(ScalarArrayOpExpr, qual);
    operation.operator_oid = node->opno;
    operation.collation = node->inputcollid;
    operation.is_array = true;
    operation.needs_all = !node->useOr;
    arguments = node->args;
  } else if (IsA(qual, Var)) {
    operation.operator_oid = BooleanEqualOperator;
    arguments = list_make2(qual, makeBoolConst(true, false));
  }
  if (list_length(arguments) != 2) return std::nullopt;
  operation.operand = static_cast<Expr*>(linitial(arguments));
  operation.value = static_cast<Expr*>(lsecond(arguments));
  if (!operation.is_array && IsSameForEveryRow(operation.operand)) {
    std::swap(operation.operand, operation.value);
    operation.operator_oid = get_commutator(operation.operator_oid);
  }
  if (!OidIsValid(operation.operator_oid) || !IsSameForEveryRow(operation.value))
    return std::nullopt;
  const Oid negator = get_negator(operation.operator_oid);
  if (IsLikeOperator(negator) || (OidIsValid(negator) && get_oprrest(negator) == F_EQSEL)) {
    operation.UseNegator();
  }
  return operation;
}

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
    const IndexedColumn* column = operation ? FindColumn(operation->operand) : nullptr;
    return column == nullptr ? Condition() : TranslateOperation(*operation, *column);
  }

 private:
  using ValueTranslator = std::function<Condition(Datum value)>;

  // Indexes of one column agree on everything but positions.
  const IndexedColumn* FindColumn(Expr* operand) const {
    const std::optional<ColumnPath> path = ColumnPathOf(operand);
    if (!path) return nullptr;
    // The index has a key's text, not its jsonb.
    const auto is_text = [&] { return exprType(reinterpret_cast<Node*>(operand)) == TEXTOID; };
    if (!path->keys.empty() && !pg::Call(is_text)) return nullptr;
    const IndexedColumn* best = nullptr;
    for (const IndexedColumn& column : columns_) {
      if (column.path == *path && (best == nullptr || !best->spec.HasPositions())) best = &column;
    }
    return best;
  }

  Condition TranslateNullTest(const NullTest* test, bool negated) const {
    const IndexedColumn* column = test->argisrow ? nullptr : FindColumn(test->arg);
    if (column == nullptr) return {};
    return SearchCondition(*column, std::make_unique<NullSearch>(),
                           (test->nulltesttype == IS_NOT_NULL) != negated);
  }

  Condition TranslateOperation(const Operation& operation, const IndexedColumn& column) const {
    const bool negated = operation.negated;
    const std::optional<MatchFunction> match =
        pg::Call([&] { return FindMatchFunction(get_opcode(operation.operator_oid)); });
    if (match) {
      if (!column.spec.analysis || (match->kind && column.spec.analysis != Analysis())) return {};
      return ForEachValue(operation, SearchCondition(column, nullptr, negated), [&](Datum value) {
        return TranslateMatch(column, match->kind, value, negated);
      });
    }
    if (column.spec.HasWholeValues()) return TranslateComparison(operation, column);
    if (!IsLikeOperator(operation.operator_oid) || !OidIsValid(operation.collation) ||
        !pg::Call([&] { return get_collation_isdeterministic(operation.collation); })) {
      return {};
    }
    return ForEachValue(operation, SearchCondition(column, nullptr, negated, /*settles=*/false),
                        [&](Datum value) { return TranslateLike(operation, column, value); });
  }

  static Condition TranslateMatch(const IndexedColumn& column, DeclaredKind kind, Datum value,
                                  bool negated) {
    const BoundQuery query = QueryOfValue(kind, pg::Call([&] { return VarlenaBytes(value); }));
    if (column.spec.analysis != query.analysis) return {};
    auto search = std::make_unique<MatchSearch>(query);
    const bool settles = column.spec.HasPositions() || !search->NeedsPositions();
    return SearchCondition(column, std::move(search), negated, settles);
  }

  static Condition TranslateLike(const Operation& operation, const IndexedColumn& column,
                                 Datum value) {
    const bool ignore_case = operation.operator_oid == OID_TEXT_ICLIKE_OP;
    // Turkish lower-cases I and a combining dot to one letter, which no term has.
    const auto is_turkish = [&] { return str_tolower("I", 1, operation.collation)[0] != 'i'; };
    if (ignore_case && pg::Call(is_turkish)) return {};
    const std::string_view pattern = pg::Call([&]() -> std::string_view {
      const std::string_view text = VarlenaBytes(value);
      return ignore_case ? str_tolower(text.data(), text.size(), operation.collation) : text;
    });
    const Analysis analysis = column.spec.analysis.value_or(Analysis());
    std::vector<LikePiece> pieces = FindLikePieces(pattern, ignore_case, analysis);
    if (pieces.empty()) return {};
    const bool settles = pieces[0].is_whole_pattern;
    return SearchCondition(column,
                           std::make_unique<LikeSearch>(std::move(pieces), ignore_case, analysis),
                           operation.negated, settles);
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
