#include "views/definition/definition.h"

#include <algorithm>
#include <string_view>

#include "functions/bucket.h"
#include "pg/nodes.h"
#include "views/catalog/own_functions.h"

namespace columnar::views {
namespace {

// Only the queries between the result and the driver are run on some of its rows at a time.
void CheckClauses(const Query* query) {
  if (query->hasWindowFuncs) RefuseToMaintain("window functions");
  if (query->limitCount != nullptr) RefuseToMaintain("LIMIT");
  if (query->limitOffset != nullptr) RefuseToMaintain("OFFSET");
  if (query->hasDistinctOn) RefuseToMaintain("DISTINCT ON");
  if (query->setOperations != nullptr) RefuseToMaintain("UNION, INTERSECT or EXCEPT");
  if (query->cteList != NIL) RefuseToMaintain("WITH RECURSIVE");
  if (query->jointree->fromlist == NIL) RefuseToMaintain("a query without a table");
}

struct CommonTableUse {
  const CommonTableExpr* table;
  Index depth;
};

bool InlineCommonTable(Node* node, void* context) {
  if (node == nullptr) return false;
  auto* use = static_cast<CommonTableUse*>(context);
  if (IsA(node, Query)) {
    ++use->depth;
    WalkQuery(castNode(Query, node), InlineCommonTable, context, QTW_EXAMINE_RTES_AFTER);
    --use->depth;
    return false;
  }
  if (!IsA(node, RangeTblEntry)) return WalkExpression(node, InlineCommonTable, context);
  auto* entry = castNode(RangeTblEntry, node);
  if (entry->rtekind == RTE_CTE && entry->ctelevelsup == use->depth &&
      strcmp(entry->ctename, use->table->ctename) == 0) {
    Query* copy = Copy(castNode(Query, use->table->ctequery));
    IncrementVarSublevelsUp(AsNode(copy), static_cast<int>(use->depth), 1);
    *entry = *MakeSubqueryEntry(copy, entry->eref);
  }
  return false;
}

RangeTblEntry* DescendToDriver(Query* query, ViewSources* sources) {
  check_stack_depth();
  InlineCommonTables(query);
  CheckClauses(query);
  Node* item = AsNode(linitial(query->jointree->fromlist));
  for (; IsA(item, JoinExpr); item = castNode(JoinExpr, item)->larg) {
    const JoinType type = castNode(JoinExpr, item)->jointype;
    if (type == JOIN_RIGHT || type == JOIN_FULL) {
      sources->is_linear = false;
      sources->driver_is_nullable = true;
    }
  }
  RangeTblEntry* entry = rt_fetch(castNode(RangeTblRef, item)->rtindex, query->rtable);
  if (entry->rtekind == RTE_RELATION) return entry;
  if (entry->rtekind != RTE_SUBQUERY) {
    RefuseToMaintain("a FROM clause that does not begin with a table");
  }
  const Query* inner = entry->subquery;
  if (inner->hasAggs || inner->groupClause != NIL || inner->groupingSets != NIL ||
      inner->havingQual != nullptr || inner->distinctClause != NIL) {
    sources->is_linear = false;
  }
  return DescendToDriver(entry->subquery, sources);
}

template <typename Visit>
void ForEachRelation(Query* query, Visit visit) {
  ForEachQuery(query, [&](Query* level) {
    if (level->rowMarks != NIL) RefuseToMaintain("FOR UPDATE or FOR SHARE");
    for (auto* entry : Each<RangeTblEntry*>(level->rtable)) {
      if (entry->rtekind == RTE_RELATION) visit(level, entry);
    }
  });
}

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// Of PostgreSQL's stable functions, those that depend on nothing but settings that a view pins.
SettingUse SettingsReadBy(std::string_view name) {
  if (name.ends_with("_in") || name.ends_with("_out") || name.starts_with("json_build_") ||
      name.starts_with("jsonb_build_") || name.starts_with("jsonb_path_") ||
      name.starts_with("jsonb_to_record") || name.starts_with("jsonb_populate_") ||
      IsOneOf(name, {"to_char",         "to_date",      "to_number",     "to_timestamp",
                     "to_json",         "to_jsonb",     "array_to_json", "row_to_json",
                     "array_to_string", "concat",       "concat_ws",     "format",
                     "textanycat",      "anytextcat",   "quote_literal", "quote_nullable",
                     "convert",         "convert_from", "convert_to",    "length"})) {
    return SettingUse::kFormats;
  }
  if (name.starts_with("timestamptz") || name.ends_with("_timestamptz") ||
      IsOneOf(name, {"date", "date_add", "date_part", "date_subtract", "date_trunc", "extract",
                     "generate_series", "overlaps", "time", "timestamp", "timetz", "timezone"})) {
    return SettingUse::kTimeZone;
  }
  return SettingUse::kNone;
}

void NoteUserCode(Oid function, Dependence* found) {
  if (function < FirstGenbkiObjectId) return;
  found->functions = list_append_unique_oid(found->functions, function);
  HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(function));
  if (row != nullptr) {
    const FormData_pg_aggregate steps = *reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(row));
    ReleaseSysCache(row);
    for (const Oid step : {steps.aggtransfn, steps.aggcombinefn, steps.aggfinalfn})
      NoteUserCode(step, found);
    return;
  }
  row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (row == nullptr) elog(ERROR, "cache lookup failed for function %u", function);
  const Oid language = reinterpret_cast<Form_pg_proc>(GETSTRUCT(row))->prolang;
  ReleaseSysCache(row);
  found->runs_user_code |= language != ClanguageId;
}

bool NoteFunction(Oid function, void* context) {
  auto* found = static_cast<Dependence*>(context);
  NoteUserCode(function, found);
  const char volatility = func_volatile(function);
  if (volatility == PROVOLATILE_IMMUTABLE) return false;
  const char* name = get_func_name(function);
  const SettingUse use = function < FirstGenbkiObjectId ? SettingsReadBy(name) : SettingUse::kNone;
  if (volatility == PROVOLATILE_VOLATILE) {
    found->obstacle = psprintf("volatile function %s()", name);
  } else if (use == SettingUse::kNone) {
    found->obstacle = psprintf("%s(), which is not immutable", name);
  }
  found->settings = std::max(found->settings, use);
  return false;
}

bool NoteDependence(Node* node, void* context) {
  if (node == nullptr) return false;
  auto* found = static_cast<Dependence*>(context);
  if (IsA(node, Query)) return WalkQuery(castNode(Query, node), NoteDependence, context, 0);
  if (IsA(node, SQLValueFunction)) found->obstacle = deparse_expression(node, NIL, false, false);
  if (IsA(node, CoerceToDomain)) found->runs_user_code = true;
  if (IsA(node, FuncExpr) && castNode(FuncExpr, node)->args != NIL) {
    const Oid first = TypeOf(ExprAt(castNode(FuncExpr, node)->args, 0));
    found->uses_text_search |= first == REGCONFIGOID || first == REGDICTIONARYOID;
  }
  if (IsA(node, CoerceViaIO)) {
    // Their output functions are called immutable, but follow a setting.
    const Oid from = getBaseType(TypeOf(castNode(CoerceViaIO, node)->arg));
    if (from == FLOAT4OID || from == FLOAT8OID || from == BYTEAOID || from == INTERVALOID ||
        TypeCategory(from) == TYPCATEGORY_GEOMETRIC) {
      found->settings = SettingUse::kFormats;
    }
  }
  // extract() is stable for the sake of other fields than the epoch.
  if (Bucket bucket; (IsA(node, OpExpr) || IsA(node, FuncExpr)) &&
                     RecognizeBucket(AsExpr(node), &bucket) && !bucket.uses_session_zone) {
    return NoteDependence(AsNode(bucket.source), context);
  }
  check_functions_in_node(node, NoteFunction, context);
  return WalkExpression(node, NoteDependence, context);
}

}  // namespace

void RefuseToMaintain(const char* what, const char* hint) {
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("a continuous view cannot maintain %s", what),
          hint != nullptr ? errhint("%s", hint) : 0);
}

void InlineCommonTables(Query* query) {
  while (query->cteList != NIL && !query->hasRecursive) {
    CommonTableUse use = {linitial_node(CommonTableExpr, query->cteList), 0};
    query->cteList = list_delete_first(query->cteList);
    WalkQuery(query, InlineCommonTable, &use, QTW_EXAMINE_RTES_AFTER);
  }
}

ViewSources FindSources(Query* query) {
  ViewSources sources{};
  sources.is_linear = true;
  const RangeTblEntry* driver = DescendToDriver(query, &sources);
  if (query->hasTargetSRFs) {
    RefuseToMaintain("a set-returning function in the select list", "Move it to FROM.");
  }
  ForEachRelation(query, [&](Query* /*level*/, RangeTblEntry* entry) {
    if (entry->tablesample != nullptr) RefuseToMaintain("TABLESAMPLE");
    if (!entry->inh && entry->relkind == RELKIND_PARTITIONED_TABLE) {
      RefuseToMaintain("ONLY on a partitioned table");
    }
    if (entry != driver) sources.joined = list_append_unique_oid(sources.joined, entry->relid);
  });
  sources.driver = driver->relid;
  sources.driver_columns = ColumnsUsed(query, driver->relid);
  sources.driver_is_view = get_rel_relkind(driver->relid) == RELKIND_VIEW;
  sources.is_plain =
      list_length(query->rtable) == 1 && linitial(query->rtable) == driver && !query->hasSubLinks;
  return sources;
}

RangeTblEntry* FindDriver(Query* query) {
  ViewSources ignored{};
  return DescendToDriver(query, &ignored);
}

List* ColumnsUsed(Query* query, Oid relation) {
  Bitmapset* used = nullptr;
  ForEachRelation(query, [&](Query* level, RangeTblEntry* entry) {
    if (entry->relid == relation) used = bms_add_members(used, pg::SelectedColumns(level, entry));
  });
  List* columns = NIL;
  for (int member = -1; (member = bms_next_member(used, member)) >= 0;) {
    const int column = member + FirstLowInvalidHeapAttributeNumber;
    if (column == 0) RefuseToMaintain("a whole-row reference", "Name the columns.");
    if (column < 0) {
      RefuseToMaintain(psprintf("system column \"%s\"", get_attname(relation, column, false)));
    }
    columns = lappend_int(columns, column);
  }
  return columns;
}

Dependence DependenceOf(const void* node) {
  Dependence found{};
  NoteDependence(AsNode(node), &found);
  return found;
}

Oid StatesReadBy(Oid view) {
  Query* query = StoredQueryOf(view);
  while (query != nullptr && query->rtable != NIL) {
    const RangeTblEntry* entry = linitial_node(RangeTblEntry, query->rtable);
    if (entry->rtekind == RTE_RELATION) {
      return IsCallOf(query->jointree->quals, OwnFunction::kReadStates) ? entry->relid : InvalidOid;
    }
    query = entry->subquery;
  }
  return InvalidOid;
}

}  // namespace columnar::views
