#include <algorithm>

#include "index/condition.h"
#include "index/index_filter.h"
#include "index/init.h"
#include "index/match_catalog.h"
#include "index/searched_text.h"
#include "pg/compat_search.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// The tokens of a parameter are not known.
bool CollectConstantMatches(Node* node, void* context) {
  if (node == nullptr) return false;
  const std::optional<MatchPredicate> predicate = AsMatchPredicate(node);
  if (predicate && !IsA(node, ScalarArrayOpExpr) && IsA(predicate->query, Const) &&
      !castNode(Const, predicate->query)->constisnull) {
    List*& found = *static_cast<List**>(context);
    found = lappend(found, node);
  }
  return WalkExpression(node, CollectConstantMatches, context);
}

std::vector<std::string> DescribeMatches(List* quals) {
  List* nodes = NIL;
  pg::Call([&] { CollectConstantMatches(reinterpret_cast<Node*>(quals), &nodes); });
  std::vector<std::string> descriptions;
  for (int i = 0; i < list_length(nodes); ++i) {
    DeclaredKind kind;
    const std::string_view text = pg::Call([&] {
      const MatchPredicate match = AsMatchPredicate(static_cast<Node*>(list_nth(nodes, i))).value();
      kind = match.function.kind;
      return VarlenaBytes(castNode(Const, match.query)->constvalue);
    });
    descriptions.push_back(DescribeQuery(QueryOfValue(kind, text)));
  }
  return descriptions;
}

std::vector<std::string> NameSearchedIndexes(Relation table, List* quals) {
  if (!enable_inverted_index) return {};
  const std::vector<IndexedColumn> columns =
      IndexedColumnsOf(table, IndexState::kValid, AccessShareLock);
  std::vector<const IndexedColumn*> searched;
  for (int i = 0; i < list_length(quals); ++i) {
    TranslateQual(static_cast<Expr*>(list_nth(quals, i)), columns, nullptr).ListColumns(searched);
  }
  std::vector<std::string> names;
  for (const IndexedColumn* column : searched) {
    if (std::find(names.begin(), names.end(), column->index_name) == names.end()) {
      names.push_back(column->index_name);
    }
  }
  return names;
}

void ExplainStrings(const char* label, const std::vector<std::string>& strings,
                    ExplainState* explain) {
  if (strings.empty()) return;
  pg::Call([&] {
    List* list = NIL;
    for (const std::string& string : strings) list = lappend(list, pstrdup(string.c_str()));
    ExplainPropertyList(label, list, explain);
  });
}

}  // namespace

void ExplainSearch(Relation table, List* quals, ExplainState* explain) {
  ExplainStrings("Inverted Index", NameSearchedIndexes(table, quals), explain);
  ExplainStrings("Search Tokens", DescribeMatches(quals), explain);
}

}  // namespace columnar
