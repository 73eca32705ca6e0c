#include "views/upkeep/maintenance.h"

#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/row_rights.h"
#include "views/ddl/create_storage.h"
#include "views/upkeep/activity.h"
#include "views/upkeep/fold.h"
#include "views/upkeep/packing.h"
#include "views/upkeep/repair.h"
#include "views/upkeep/restore.h"
#include "views/upkeep/retention.h"
#include "views/write/pending.h"
#include "views/write/state_writer.h"

namespace columnar::views {

const ContinuousView* LockView(Oid view, bool wait) {
  LockRelationOid(view, AccessShareLock);
  const ContinuousView* found = FindView(view);
  if (found == nullptr) return nullptr;
  LockRelationOid(found->sources.driver, AccessShareLock);
  for (const Oid joined : Each<Oid>(found->sources.joined))
    LockRelationOid(joined, AccessShareLock);
  return LockForUpkeep(*found, wait) ? FindViewByState(found->state) : nullptr;
}

const ContinuousView& LockOwnView(Oid relation, const char* action) {
  if (get_rel_name(relation) == nullptr) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
            errmsg("relation with OID %u does not exist", relation));
  }
  if (!pg::CurrentUserMaintains(relation)) pg::RelationNotOwned(relation);
  PreventCommandIfReadOnly(action);
  PreventCommandIfParallelMode(action);
  const ContinuousView* view = LockView(relation, true);
  if (view == nullptr) {
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
            errmsg("\"%s\" is not a continuous view", get_rel_name(relation)));
  }
  ApplyPending();
  return *view;
}

void MaintainView(const ContinuousView& view, Effort effort) {
  const bool is_full = effort != Effort::kRecentBuckets;
  const Backlog backlog = NoteJobStart(view.state, is_full);
  // Version 1 made the states of an unlogged table unlogged, and their history with them.
  if (get_rel_persistence(view.state) != RELPERSISTENCE_PERMANENT) MatchPersistence(view);
  const bool is_settled = SettleRestore(view);
  const bool is_repaired = is_settled && RepairView(view);
  if (is_settled) ExpireStates(view);
  const TimeSpan written = is_full ? TimeSpan::All() : backlog.span;
  FoldStates(view, written);
  if (is_settled) PackStates(view, written, effort);
  SetViewFailure(view, nullptr);
  if (!is_repaired) NoteWrites(view.state, {.rows = 1, .span = {}});
  NoteJobEnd(view.state);
}

void SetViewFailure(const ContinuousView& view, const char* message) {
  PushUpkeepSnapshot(view);
  DeleteMarks(view, {MarkKind::kFailure});
  PopActiveSnapshot();
  if (message == nullptr) return;
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  writer.Mark(MarkKind::kFailure, {}, message);
  writer.Close();
}

void RebuildView(const ContinuousView& view, bool in_background) {
  if (OidIsValid(view.target)) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot rebuild continuous view \"%s\", which has a target",
                   get_rel_name(view.view)),
            errhint("Drop the view, empty the target and create the view again."));
  }
  if (view.inserts_only && IsolationUsesXactSnapshot()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
            errmsg("continuous view \"%s\" can only be rebuilt in READ COMMITTED",
                   get_rel_name(view.view)),
            errdetail("It follows inserts only."));
  }
  if (in_background) {
    StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
    writer.Mark(MarkKind::kUnbuilt);
    return writer.Close();
  }
  if (!SettleRestore(view) || !RepairView(view, {.everything = true})) {
    ereport(NOTICE, errmsg("continuous view \"%s\" cannot be rebuilt yet", get_rel_name(view.view)),
            errdetail("Its tables are being changed, or its owner may not read all their rows."));
  }
  MaintainView(view, Effort::kThorough);
}

COLUMNAR_SQL_FUNCTION(columnar_rebuild_continuous_view) {
  RebuildView(LockOwnView(PG_GETARG_OID(0), "rebuild_continuous_view()"), false);
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_vacuum_continuous_view) {
  const ContinuousView& view = LockOwnView(PG_GETARG_OID(0), "vacuum_continuous_view()");
  MaintainView(view, Effort::kThorough);
  ReportHeldBuckets(view);
  if (PG_GETARG_BOOL(1)) ShrinkStates(view);
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_analyze_continuous_view) {
  const ContinuousView& view = LockOwnView(PG_GETARG_OID(0), "analyze_continuous_view()");
  AnalyzeStates(view);
  PG_RETURN_VOID();
}

}  // namespace columnar::views
