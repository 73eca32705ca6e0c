// PostgreSQL first creates an ordinary view, with all its checks. Its query is then moved to a
// hidden view, and replaced with one that reads the states.

#include "views/ddl/create_view.h"

#include "functions/type_members.h"
#include "index/binding.h"
#include "options/table_options.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "table/access_method.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/aggregates/partial_state.h"
#include "views/aggregates/sketch_states.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/compute.h"
#include "views/compute/identity.h"
#include "views/compute/row_rights.h"
#include "views/ddl/create_storage.h"
#include "views/ddl/legacy.h"
#include "views/ddl/refresh_interval.h"
#include "views/ddl/replace_view.h"
#include "views/ddl/triggers.h"
#include "views/definition/added_aggregates.h"
#include "views/definition/definition.h"
#include "views/definition/layout.h"
#include "views/definition/program.h"
#include "views/definition/time_key.h"
#include "views/upkeep/fold.h"
#include "views/upkeep/repair.h"
#include "views/upkeep/retention.h"
#include "views/write/changes.h"
#include "views/write/pending.h"
#include "views/write/state_writer.h"
#include "views/write/target.h"

namespace columnar::views {
namespace {

bool HasOption(const List* options, const char* name) {
  for (auto* option : Each<DefElem*>(options)) {
    if (strcmp(option->defname, name) == 0) return true;
  }
  return false;
}

// Leaves PostgreSQL's own options in the list.
ViewOptions TakeViewOptions(List** list) {
  ViewOptions options;
  options.time_zone = pg_get_timezone_name(session_timezone);
  List* others = NIL;
  List* seen = NIL;
  for (auto* option : Each<DefElem*>(*list)) {
    const char* name = option->defname;
    if (list_member(seen, makeString(option->defname))) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("parameter \"%s\" specified more than once", name));
    }
    seen = lappend(seen, makeString(option->defname));
    if (strcmp(name, kRefreshInterval) == 0) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("a continuous view takes no refresh_interval"),
              errdetail("It is always up to date."));
    }

    if (IsViewOption(name)) {
      SetViewOption(&options, option, false);
    } else {
      others = lappend(others, option);
    }
  }
  const bool is_for_inserts =
      options.target != nullptr || options.populate == ViewOptions::Populate::kNever;
  if (is_for_inserts && !HasOption(*list, "follow_joins")) options.follow_joins = false;
  *list = others;
  return options;
}

Oid OpenTarget(const ViewOptions& options) {
  if (options.target == nullptr) return InvalidOid;
  const Oid target =
      DatumGetObjectId(DirectFunctionCall1(regclassin, CStringGetDatum(options.target)));
  LockRelationOid(target, AccessShareLock);
  const char kind = get_rel_relkind(target);
  if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) ||
      get_rel_persistence(target) == RELPERSISTENCE_TEMP || IsViewStorage(target)) {
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
            errmsg("target \"%s\" is not a permanent table", options.target));
  }
  if (options.follow_joins || options.retention != nullptr) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("a view with a target takes neither follow_joins nor retention"),
            errdetail("It only ever adds to the target, which is an ordinary table."));
  }
  return target;
}

void CheckOwnerRights(const ContinuousView& view) {
  CheckMayReadSources(view, view.owner);
  if (OwnerSeesAllRows(view)) return;
  if (view.inserts_only) RefuseToMaintain("row-level security that applies to its owner");
  ereport(
      NOTICE,
      errmsg("continuous view \"%s\" will be computed whenever it is read",
             get_rel_name(view.view)),
      errdetail("Row-level security applies to its owner, or to that of a view that it reads."));
}

bool HasExpiringRows(Oid root) {
  for (const Oid oid : Each<Oid>(find_all_inheritors(root, AccessShareLock, nullptr))) {
    Relation table = relation_open(oid, NoLock);
    const bool expires =
        IsColumnar(table) && pg::Entry([&] { return OptionsOf(table).retention.has_value(); });
    relation_close(table, NoLock);
    if (expires) return true;
  }
  return false;
}

// Otherwise the table's retention would wait for good.
void CheckMayKeepHistory(const ContinuousView& view) {
  const Oid driver = view.sources.driver;
  if (view.inserts_only || !view.options.keep_history || FollowsRowsOf(view, driver) ||
      !HasExpiringRows(driver))
    return;
  ereport(
      ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
      errmsg("continuous view \"%s\" cannot keep the history of \"%s\", which has a retention",
             get_rel_name(view.view), get_rel_name(driver)),
      errdetail("Its FROM clause aggregates, has a right or full join, or reads that table twice."),
      errhint("Set keep_history to false, or make the subquery a continuous view of its own."));
}

void CheckStoredParts(const ContinuousView& view) {
  for (auto* part : Each<Aggref*>(view.layout.parts)) {
    if (IsPartialState(part) && !HasNeutralStart(part)) {
      RefuseToMaintain("an aggregate whose INITCOND is not neutral for its combine function",
                       "Apply that value in the aggregate's final function.");
    }
    if (const Oid type = TypeInDistinctSketch(part); OidIsValid(type) && HasEnumWithin(type)) {
      RefuseToMaintain("a distinct sketch of an enum, whose history a restore would count twice",
                       "Use count(DISTINCT ...), or cast the value to text.");
    }
  }
}

void DescribeUpkeep(const ContinuousView& view) {
  const char* name = get_rel_name(view.view);
  const char* driver = get_rel_name(view.sources.driver);
  if (view.sources.joined != NIL && view.inserts_only) {
    ereport(NOTICE, errmsg("only inserts into \"%s\" update continuous view \"%s\"", driver, name),
            errdetail("Joined tables are read as they are at that moment."));
  } else if (!view.inserts_only && !FollowsRowsOf(view, view.sources.driver)) {
    ereport(NOTICE,
            errmsg("continuous view \"%s\" is recomputed after each write to \"%s\"", name, driver),
            errdetail("Its FROM clause aggregates, has a right or full join, or reads that table "
                      "twice."));
  }
  if (view.sources.driver_is_view) ReportHeldBuckets(*InnerView(view));
}

// A view with a target shows the target's columns, whose types are not the query's.
void RetypeColumns(Oid view, const Query* query) {
  deleteDependencyRecordsForClass(RelationRelationId, view, TypeRelationId, DEPENDENCY_NORMAL);
  deleteDependencyRecordsForClass(RelationRelationId, view, CollationRelationId, DEPENDENCY_NORMAL);
  TupleDesc type = ExecTypeFromTL(query->targetList);
  for (int i = 0; i < type->natts; ++i)
    RetypeColumn(view, static_cast<AttrNumber>(i + 1), *TupleDescAttr(type, i));
}

void ReplaceRule(const ContinuousView& view, bool is_new) {
  const bool has_target = OidIsValid(view.target);
  Query* rule = has_target ? SelectFromTarget(view.query, view.target) : ReadingQuery(view);
  // Other objects may rely on the types of a view that is being replaced.
  if (has_target && is_new) RetypeColumns(view.view, rule);
  StoreViewQuery(view.view, rule, true);
  CommandCounterIncrement();
  // Keeps the scan of the states from being merged into a query that locks or updates rows.
  if (!has_target && !view.layout.groups) {
    RunStatement(psprintf("ALTER VIEW %s SET (security_barrier)", QualifiedName(view.view)));
  }
}

// So that a query that cannot be planned, or a target that cannot be written, fails now and not in
// somebody's INSERT.
void TryWithoutRows(const ContinuousView& view) {
  Tuplestorestate* no_rows = tuplestore_begin_heap(false, false, work_mem);
  if (view.sources.is_linear && !view.sources.driver_is_view && OwnerSeesAllRows(view)) {
    ComputeFromRows(view, no_rows).Free();
  }
  if (OidIsValid(view.target)) {
    CheckTarget(view);
    WriteToTarget(view, no_rows);
  }
  tuplestore_end(no_rows);
}

ContinuousView* DraftView(const NewView& wanted) {
  auto* draft = Allocate<ContinuousView>();
  LockRelationOid(wanted.view, AccessExclusiveLock);
  draft->owner = RelationOwner(wanted.view);
  draft->view = wanted.view;
  draft->options = wanted.options;
  draft->target = OpenTarget(wanted.options);
  if (const char* obstacle = DependenceOf(wanted.definition).obstacle) {
    RefuseToMaintain(obstacle, "Apply it when you read the view.");
  }
  // An index that is created later must not change which rows match.
  pg::Entry([&] { BindMatchPredicates(wanted.definition, true); });
  // What cannot be counted again must go on meaning the same.
  if (const Legacy* legacy = wanted.legacy; legacy != nullptr && legacy->has_version_1_words &&
                                            (legacy->has_same_text || legacy->has_history ||
                                             legacy->has_keepers || legacy->old->inserts_only)) {
    KeepVersion1Words(wanted.definition);
  }
  const auto analyze = [&] {
    AnalyzeView(draft, Copy(wanted.definition), OidIsValid(draft->target));
  };
  analyze();
  if (wanted.legacy == nullptr || !wanted.legacy->has_same_text) {
    if (wanted.legacy != nullptr && TakesStates(*draft, *wanted.legacy)) {
      GuardAddedAggregates(wanted.definition, *wanted.legacy->old);
    }
    draft->options.time_key = ChooseTimeKey(*draft);
    analyze();
    CheckRetention(*draft, wanted.options);
    CheckMayKeepHistory(*draft);
    CheckStoredParts(*draft);
  }
  CheckSources(*draft);
  CheckOwnerRights(*draft);
  return draft;
}

Oid ExistingRelation(const RangeVar* name) {
  return get_relname_relid(name->relname, RangeVarGetCreationNamespace(name));
}

void RunCreateContinuousView(const pg::UtilityCall& call, ViewStmt* statement) {
  const bool has_time_zone = HasOption(statement->options, "time_zone");
  const ViewOptions options = TakeViewOptions(&statement->options);
  const Oid existing = ExistingRelation(statement->view);
  if (const Marker* marker =
          statement->replace && OidIsValid(existing) ? FindMarker(existing) : nullptr) {
    if (marker->view != existing) CheckNotReplaced(existing);
    return ReplaceContinuousView(call, statement, existing, options, has_time_zone);
  }
  pg::RunInstead(call, statement);
  const Oid relation = ExistingRelation(statement->view);
  if (!OidIsValid(relation) || get_rel_persistence(relation) == RELPERSISTENCE_TEMP) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("a continuous view cannot be temporary or read a temporary table"));
  }
  MakeContinuous({relation, StoredQueryOf(relation), options, !OidIsValid(existing)});
}

}  // namespace

void MakeContinuous(const NewView& wanted) {
  const ViewOptions& options = wanted.options;
  ContinuousView* draft = DraftView(wanted);
  CreateViewStorage(draft, wanted.definition);
  ReplaceRule(*draft, wanted.is_unused);
  if (wanted.legacy != nullptr) TakeOverLegacy(*draft, *wanted.legacy);
  CreateMarker(*draft);

  const ContinuousView& view = *FindViewByState(draft->state);
  if (options.security_invoker) PrepareForInvokers(view);
  TryWithoutRows(view);
  if (view.inserts_only) {
    // So that a dump of its data is never empty.
    StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
    writer.Mark(MarkKind::kBarrier, {});
    writer.Close();
    // Arming has built the others.
    const bool is_built = wanted.legacy != nullptr && TakesLiveStates(view, *wanted.legacy);
    if (!is_built && options.populate != ViewOptions::Populate::kNever) StartBuilding(view);
  }
  // The views on one that is being replaced are not there yet to take its buckets over.
  if (options.retention != nullptr && (wanted.legacy == nullptr || !wanted.legacy->has_keepers))
    ExpireStates(view);
  if (options.populate == ViewOptions::Populate::kNow) AnalyzeStates(view);
  if (wanted.legacy == nullptr || !wanted.legacy->has_same_text) DescribeUpkeep(view);
}

void CheckNotReplaced(Oid relation) {
  if (FindMarker(relation) == nullptr) return;
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("cannot replace continuous view \"%s\"", get_rel_name(relation)),
          errhint("Use CREATE OR REPLACE VIEW ... WITH (CONTINUOUS)."));
}

void CreateView(const pg::UtilityCall& call) {
  auto* statement = castNode(ViewStmt, call.statement());
  if (AsksForContinuous(statement->options)) return RunCreateContinuousView(call, Copy(statement));
  if (statement->replace) CheckNotReplaced(ExistingRelation(statement->view));
  call.Run();
}

void CreateContinuousOrMaterializedView(const pg::UtilityCall& call) {
  const auto* materialized = castNode(CreateTableAsStmt, call.statement());
  const IntoClause* into = materialized->into;
  if (!AsksForContinuous(into->options)) return CreateMaterializedView(call);
  if (materialized->if_not_exists && OidIsValid(ExistingRelation(into->rel))) return call.Run();

  // The query has been analysed already, and CREATE VIEW wants it raw.
  Query* query = Copy(castNode(Query, materialized->query));
  List* parsed = raw_parser(pg_get_querydef(query, false), RAW_PARSE_DEFAULT);
  ViewStmt* statement = makeNode(ViewStmt);
  statement->view = Copy(into->rel);
  statement->aliases = Copy(into->colNames);
  statement->query = linitial_node(RawStmt, parsed)->stmt;
  statement->options = Copy(into->options);
  if (into->skipData && !HasOption(into->options, "populate")) {
    statement->options =
        lappend(statement->options,
                makeDefElem(pstrdup("populate"), AsNode(makeString(pstrdup("background"))), -1));
  }
  RunCreateContinuousView(call, statement);
  if (into->tableSpaceName != nullptr)
    MoveStorage(*FindView(ExistingRelation(into->rel)), into->tableSpaceName);
}

void PrepareForInvokers(const ContinuousView& view) {
  if (OidIsValid(view.target) || ViewsOnView(view) != NIL) {
    RefuseToMaintain("security_invoker with a target, or below another continuous view");
  }
  // The planner's statistics are of every tenant's states, and a reader's operator would be shown
  // them.
  RunStatement(psprintf("ALTER VIEW %s SET (security_barrier)", QualifiedName(view.view)));
}

}  // namespace columnar::views
