// What happens when one of a view's statement triggers fires.

#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/replication/first_copy.h"
#include "views/upkeep/repair.h"
#include "views/upkeep/restore.h"
#include "views/write/changes.h"
#include "views/write/pending.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

const TriggerData& FiredTrigger(FunctionCallInfo fcinfo) {
  if (!CALLED_AS_TRIGGER(fcinfo)) {
    ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
            errmsg("function was not called by the trigger manager"));
  }
  return *reinterpret_cast<TriggerData*>(fcinfo->context);
}

void AfterTruncatingSource(const ContinuousView& view, Oid source) {
  MarkWholeView(view, Barrier::kRemoval);
  // The table is empty and locked, so this is the cheapest moment to recompute.
  if (source == view.sources.driver && LockForUpkeep(view, false)) {
    RepairView(view, {.writers_are_locked_out = true});
  }
}

void BeforeTruncatingPartition(const ContinuousView& view, Oid source, Oid partition) {
  if (get_rel_relkind(partition) != RELKIND_RELATION) return;
  // Most likely the whole table is going, and then there is no need to read it.
  if (HoldsExclusiveLock(source)) return MarkWholeView(view, Barrier::kRemoval);
  ApplyPartitionChange(view, source, partition, PartitionChange::kTruncated);
  NoteTruncation(partition);
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_follow_table) {
  const TriggerData& fired = FiredTrigger(fcinfo);
  const Trigger& trigger = *fired.tg_trigger;
  if (!trigger.tgisinternal) PG_RETURN_POINTER(nullptr);
  if (TRIGGER_FIRED_FOR_ROW(fired.tg_event)) {
    FinishFirstCopy();
    PG_RETURN_POINTER(nullptr);
  }
  if (!TRIGGER_FIRED_BY_TRUNCATE(fired.tg_event)) {
    // That of the mark table, which a dump has rows for even if it has no states.
    if (const ContinuousView* view = FindViewByState(atooid(trigger.tgargs[0])))
      NoteRestoredStorage(*view);
    PG_RETURN_POINTER(nullptr);
  }
  ApplyPending();
  const ContinuousView* view = FindViewByState(atooid(trigger.tgargs[0]));
  if (view == nullptr || view->inserts_only) PG_RETURN_POINTER(nullptr);
  const Oid source = atooid(trigger.tgargs[1]);
  if (RelationGetRelid(fired.tg_relation) == source) {
    AfterTruncatingSource(*view, source);
  } else {
    BeforeTruncatingPartition(*view, source, RelationGetRelid(fired.tg_relation));
  }
  PG_RETURN_POINTER(nullptr);
}

// Somebody has written the states with SQL, as a restore of data alone does.
COLUMNAR_SQL_FUNCTION(columnar_continuous_view) {
  const Oid state = RelationGetRelid(FiredTrigger(fcinfo).tg_relation);
  if (const ContinuousView* view = FindViewByState(state)) NoteRestoredStorage(*view);
  PG_RETURN_POINTER(nullptr);
}

COLUMNAR_SQL_FUNCTION(columnar_view_relations) { PG_RETURN_BOOL(true); }

}  // namespace columnar::views
