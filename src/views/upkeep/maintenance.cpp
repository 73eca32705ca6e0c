#include "views/upkeep/maintenance.h"

#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/ddl/create_storage.h"
#include "views/upkeep/activity.h"
#include "views/upkeep/fold.h"
#include "views/upkeep/repair.h"
#include "views/write/pending.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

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

}  // namespace

const ContinuousView* LockView(Oid view, bool wait) {
  LockRelationOid(view, AccessShareLock);
  const ContinuousView* found = FindView(view);
  if (found == nullptr) return nullptr;
  LockRelationOid(found->sources.driver, AccessShareLock);
  for (const Oid joined : Each<Oid>(found->sources.joined))
    LockRelationOid(joined, AccessShareLock);
  return LockForUpkeep(*found, wait) ? FindViewByState(found->state) : nullptr;
}

void MaintainView(const ContinuousView& view, bool is_full) {
  const Backlog backlog = NoteJobStart(view.state, is_full);
  const bool is_repaired = RepairView(view);
  ExpireStates(view);
  FoldStates(view, is_full ? TimeSpan::All() : backlog.span);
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

COLUMNAR_SQL_FUNCTION(columnar_rebuild_continuous_view) {
  const ContinuousView& view = LockOwnView(PG_GETARG_OID(0), "rebuild_continuous_view()");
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
  if (!RepairView(view, {.everything = true})) {
    ereport(NOTICE, errmsg("continuous view \"%s\" cannot be rebuilt yet", get_rel_name(view.view)),
            errdetail("Its tables are being changed, or its owner may not read all their rows."));
  }
  MaintainView(view, true);
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_vacuum_continuous_view) {
  const ContinuousView& view = LockOwnView(PG_GETARG_OID(0), "vacuum_continuous_view()");
  MaintainView(view, true);
  if (PG_GETARG_BOOL(1)) ShrinkStates(view);
  PG_RETURN_VOID();
}

COLUMNAR_SQL_FUNCTION(columnar_analyze_continuous_view) {
  const ContinuousView& view = LockOwnView(PG_GETARG_OID(0), "analyze_continuous_view()");
  AnalyzeStates(view);
  PG_RETURN_VOID();
}

}  // namespace columnar::views
