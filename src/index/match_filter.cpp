#include "index/match_filter.h"

#include "base/assertion.h"
#include "index/column_path.h"
#include "index/match_catalog.h"
#include "index/search_value.h"
#include "index/searched_text.h"
#include "pg/memory.h"
#include "text/matcher.h"

namespace columnar {

Expr* MatchFilter::OperandOf(Expr* clause) {
  return pg::Call([&]() -> Expr* {
    if (IsA(clause, ScalarArrayOpExpr)) return nullptr;
    const auto predicate = AsMatchPredicate(reinterpret_cast<Node*>(clause));
    if (!predicate || predicate->function.operand_type != TEXTOID) return nullptr;
    return IsSameForEveryRow(predicate->query) ? WithoutRelabeling(predicate->operand) : nullptr;
  });
}

MatchFilter::MatchFilter(Expr* clause, PlanState* parent) {
  COLUMNAR_ASSERT(OperandOf(clause) != nullptr);
  const pg::ScratchContext scratch;
  DeclaredKind kind;
  std::optional<std::string_view> query;
  pg::Call([&] {
    const MatchPredicate predicate = AsMatchPredicate(reinterpret_cast<Node*>(clause)).value();
    const NullableDatum value = EvaluateSearchValue(predicate.query, parent).value();
    kind = predicate.function.kind;
    if (!value.isnull) query = VarlenaBytes(value.value);
  });
  if (query) matcher_ = std::make_unique<Matcher>(QueryOfValue(kind, *query));
}

MatchFilter::~MatchFilter() = default;

void MatchFilter::Run(const Column& operand, std::span<const uint16_t> rows, uint8_t* matches) {
  constexpr uint8_t kNotTried = 2;
  entry_results_.assign(operand.entries(), kNotTried);
  for (const uint16_t row : rows) {
    if (matcher_ == nullptr || operand.IsNull(row)) {
      matches[row] = 0;
      continue;
    }
    uint8_t& result = entry_results_[operand.EntryOf(row)];
    if (result == kNotTried) result = matcher_->Matches(operand.BytesAt(row));
    matches[row] = result;
  }
}

}  // namespace columnar
