#include "index/binding.h"

#include <cstring>

#include "index/column_origin.h"
#include "index/match_catalog.h"
#include "index/searched_text.h"
#include "pg/compat_search.h"
#include "pg/function_catalog.h"
#include "pg/guard.h"
#include "pg/hooks.h"

namespace columnar {
namespace {

struct QueryLevel {
  Query* query;
  const QueryLevel* outer;
};

// Every statement that is planned pays for this walk, so it allocates nothing until it finds
// something. It calls PostgreSQL unguarded, and nothing that throws.
struct BarePredicates {
  bool looks_into_functions = false;
  const QueryLevel* level = nullptr;
  List* nodes = NIL;
  // For each node, its query and then those around it.
  List* queries_of_nodes = NIL;
  pg::FunctionInliner inliner{};
};

bool CollectBarePredicates(Node* node, void* context);

// A predicate in a function that the planner would inline must mean what it would if the function
// were called, so those that have any are inlined here.
void InlineSearchingFunction(RangeTblEntry* entry, BarePredicates& found) {
  if (!pg::FunctionInliner::MayApplyTo(entry) ||
      !OidIsValid(get_index_am_oid("inverted", /*missing_ok=*/true))) {
    return;
  }
  Query* body = found.inliner.BodyOf(entry, found.level->query);
  const int count = list_length(found.nodes);
  CollectBarePredicates(reinterpret_cast<Node*>(body), &found);
  if (list_length(found.nodes) != count) pg::FunctionInliner::Replace(entry, body);
}

[[gnu::hot]] bool CollectBarePredicates(Node* node, void* context) {
  auto& found = *static_cast<BarePredicates*>(context);
  if (node == nullptr || IsA(node, Var) || IsA(node, Const)) return false;
  if (IsA(node, Query)) {
    const QueryLevel level = {castNode(Query, node), found.level};
    found.level = &level;
    WalkQuery(castNode(Query, node), CollectBarePredicates, context,
              found.looks_into_functions ? QTW_EXAMINE_RTES_AFTER : 0);
    found.level = level.outer;
    return false;
  }
  if (IsA(node, RangeTblEntry)) {
    InlineSearchingFunction(castNode(RangeTblEntry, node), found);
    return false;
  }
  const bool may_match = IsA(node, OpExpr) ? castNode(OpExpr, node)->opno >= FirstUnpinnedObjectId
                                           : IsA(node, FuncExpr) || IsA(node, ScalarArrayOpExpr);
  const auto predicate = may_match ? AsMatchPredicate(node) : std::nullopt;
  if (predicate && predicate->function.kind) {
    found.nodes = lappend(found.nodes, node);
    List* queries = NIL;
    for (const QueryLevel* level = found.level; level != nullptr; level = level->outer) {
      queries = lappend(queries, level->query);
    }
    found.queries_of_nodes = lappend(found.queries_of_nodes, queries);
  }
  return WalkExpression(node, CollectBarePredicates, context);
}

Const* MakeParserArgument(std::string_view text) {
  return makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, MakeVarlena(text), false, false);
}

// with_parser's arguments after the first.
List* MakeParserArguments(const Analysis& analysis) {
  const std::string parser = analysis.ParserOption();
  const std::string stopwords = analysis.StopwordsOption();
  const std::string char_filter = analysis.CharFilterOption();
  return pg::Call([&] {
    return list_make4(MakeParserArgument(parser), makeBoolConst(analysis.lower_case(), false),
                      MakeParserArgument(stopwords), MakeParserArgument(char_filter));
  });
}

// A frozen predicate is built as parsing its text would, so that it equals itself after a restore.
void AddParser(Node* node, const MatchPredicate& predicate, List* parser_arguments, bool freeze) {
  const Oid schema = predicate.function.schema;
  const bool is_array = IsA(node, ScalarArrayOpExpr);
  const Oid query_type = MatchType(schema, predicate.function.kind);
  const Oid bound_type = MatchType(schema, std::nullopt);
  void* query = predicate.query;
  if (freeze && exprType(static_cast<Node*>(query)) == TEXTOID) {
    query = coerce_to_target_type(nullptr, static_cast<Node*>(query), TEXTOID, query_type, -1,
                                  COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
    castNode(FuncExpr, query)->inputcollid = DEFAULT_COLLATION_OID;
  } else if (exprType(static_cast<Node*>(query)) == TEXTOID) {
    query = makeRelabelType(predicate.query, query_type, -1, InvalidOid, COERCE_EXPLICIT_CAST);
  }
  FuncExpr* bound =
      makeFuncExpr(WithParserFunction(schema, is_array ? ANYARRAYOID : query_type),
                   is_array ? get_array_type(bound_type) : bound_type,
                   lcons(query, parser_arguments), InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
  if (freeze) bound->inputcollid = DEFAULT_COLLATION_OID;

  List* arguments = list_make2(predicate.operand, bound);
  const Oid operator_oid = MatchOperator(schema, predicate.function.operand_type, std::nullopt);
  const auto retarget = [&](auto* operation) {
    operation->opno = operator_oid;
    operation->opfuncid = get_opcode(operator_oid);
    operation->args = arguments;
  };
  if (is_array) {
    retarget(castNode(ScalarArrayOpExpr, node));
  } else if (IsA(node, OpExpr)) {
    retarget(castNode(OpExpr, node));
  } else {
    castNode(FuncExpr, node)->funcid = get_opcode(operator_oid);
    castNode(FuncExpr, node)->args = arguments;
  }
}

void BindPredicates(const BarePredicates& found, bool freeze) {
  for (int i = 0; i < list_length(found.nodes); ++i) {
    auto* node = static_cast<Node*>(list_nth(found.nodes, i));
    const std::optional<MatchPredicate> predicate =
        pg::Call([&] { return AsMatchPredicate(node); });
    // A node that is in the tree twice is bound already.
    if (!predicate || !predicate->function.kind) continue;
    const ColumnOrigin origin =
        TraceColumn(predicate->operand, static_cast<List*>(list_nth(found.queries_of_nodes, i)));
    const Analysis analysis = origin.analysis.value_or(Analysis());
    // Another server would bind a bare predicate to its own index, but only if the plan sends it.
    if (analysis == Analysis() && !freeze && !origin.may_be_remote) continue;
    List* parser_arguments = MakeParserArguments(analysis);
    pg::Call([&] { AddParser(node, *predicate, parser_arguments, freeze); });
  }
}

[[gnu::hot]] PlannedStmt* PlanWithBinding(const pg::PlannerCall& call) {
  BarePredicates found = {.looks_into_functions = true};
  CollectBarePredicates(reinterpret_cast<Node*>(call.query), &found);
  if (found.nodes != NIL) BindPredicates(found, /*freeze=*/false);
  PlannedStmt* plan = call.Run();
  found.inliner.AddDependenciesTo(plan);
  return plan;
}

// How many parsers a query names, and how many of them had to be renamed.
struct ParserTally {
  int named = 0;
  int renamed = 0;
};

// Of a text whose first `end` bytes end with a parser's name.
Datum WithVersion1Suffix(const char* string, size_t end, ParserTally& tally) {
  ++tally.named;
  if (std::string_view(string, end).ends_with(Analysis::kVersion1Suffix))
    return CStringGetTextDatum(string);
  ++tally.renamed;
  return CStringGetTextDatum(
      psprintf("%.*s%s%s", static_cast<int>(end), string, Analysis::kVersion1Suffix, string + end));
}

void NameVersion1Parser(void*& argument, ParserTally& tally) {
  auto* parser = static_cast<Node*>(argument);
  Const* suffix = MakeParserArgument(Analysis::kVersion1Suffix);
  if (IsA(parser, Const) && !castNode(Const, parser)->constisnull) {
    const char* name = TextDatumGetCString(castNode(Const, parser)->constvalue);
    suffix->constvalue = WithVersion1Suffix(name, std::strlen(name), tally);
    argument = suffix;
    return;
  }
  ++tally.named;
  if (IsA(parser, FuncExpr) && castNode(FuncExpr, parser)->funcid == F_TEXTCAT &&
      equal(lsecond(castNode(FuncExpr, parser)->args), suffix))
    return;
  ++tally.renamed;
  argument = makeFuncExpr(F_TEXTCAT, TEXTOID, list_make2(parser, suffix), DEFAULT_COLLATION_OID,
                          DEFAULT_COLLATION_OID, COERCE_EXPLICIT_CALL);
}

bool NameVersion1Parsers(Node* node, void* context) {
  auto& tally = *static_cast<ParserTally*>(context);
  if (node == nullptr) return false;
  if (IsA(node, Query)) return WalkQuery(castNode(Query, node), NameVersion1Parsers, context, 0);
  if (IsA(node, Const) && !castNode(Const, node)->constisnull &&
      IsBoundQueryType(castNode(Const, node)->consttype)) {
    Datum& value = castNode(Const, node)->constvalue;
    const char* query = TextDatumGetCString(value);
    const char* parser = std::strstr(query, "parser=");
    value = WithVersion1Suffix(query, parser - query + std::strcspn(parser, " :"), tally);
  } else if (IsA(node, FuncExpr) && TakesParserArguments(castNode(FuncExpr, node)->funcid)) {
    FuncExpr* call = castNode(FuncExpr, node);
    HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
    call->args = list_copy(expand_function_arguments(call->args, /*include_out_arguments=*/false,
                                                     call->funcresulttype, function));
    ReleaseSysCache(function);
    NameVersion1Parser(lsecond(call->args), tally);
    if (!OidIsValid(call->inputcollid)) call->inputcollid = DEFAULT_COLLATION_OID;
  }
  return WalkExpression(node, NameVersion1Parsers, context);
}

}  // namespace

void KeepVersion1Words(Query* query) {
  ParserTally tally;
  NameVersion1Parsers(reinterpret_cast<Node*>(query), &tally);
}

bool HasVersion1Words(const Query* query, bool is_of_version_1) {
  ParserTally tally;
  NameVersion1Parsers(static_cast<Node*>(copyObjectImpl(query)), &tally);
  return tally.named > 0 && (is_of_version_1 || tally.renamed == 0);
}

void BindMatchPredicates(Query* query, bool freeze) {
  BarePredicates found;
  pg::Call([&] { CollectBarePredicates(reinterpret_cast<Node*>(query), &found); });
  BindPredicates(found, freeze);
}

void InstallMatchBinding() { pg::AroundPlanner(pg::Phase::kSearch, PlanWithBinding); }

}  // namespace columnar
