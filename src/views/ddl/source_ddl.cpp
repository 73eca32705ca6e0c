#include "views/ddl/source_ddl.h"

#include "pg/guard.h"
#include "pg/hooks.h"
#include "pg/nodes.h"
#include "storage/page_edit.h"
#include "table/expiry_observer.h"
#include "views/aggregates/aggregate_parts.h"
#include "views/catalog/view_catalog.h"
#include "views/ddl/changed_code.h"
#include "views/ddl/create_storage.h"
#include "views/ddl/triggers.h"
#include "views/upkeep/activity.h"
#include "views/upkeep/restore.h"
#include "views/write/changes.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

// Only a hint of where to look: the catalogs say what there is to do, so one that a rolled-back
// subtransaction has left behind is harmless.
struct SourceChange {
  enum class Kind : uint8_t {
    kInheritance,
    kTriggerAltered,
    kPartitionLost,
    kRewrite,
    kFunctionReplaced,
    kFieldsChanged
  };

  Kind kind;
  Oid object;  // the child, the trigger, the state table, the changed relation or the function
  Oid parent;
  SubTransactionId made_in = GetCurrentSubTransactionId();
};

// In TopTransactionContext.
List* source_changes = NIL;

bool is_truncating = false;

void NoteSourceChange(SourceChange change) {
  MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);
  source_changes = lappend(source_changes, PallocCopy(change));
  MemoryContextSwitchTo(outer);
}

void NoteDroppedTrigger(Oid oid) {
  const TriggerRow* trigger = ReadTrigger(oid);
  if (trigger != nullptr && trigger->is_internal && TRIGGER_FOR_TRUNCATE(trigger->type) &&
      trigger->function == OidOf(OwnFunction::kFollowTable)) {
    NoteSourceChange(
        {SourceChange::Kind::kPartitionLost, atooid(trigger->arguments[0]), InvalidOid});
  }
}

// A rewrite freezes rows, and PostgreSQL does not tell that to a standby's older snapshots.
void EndOlderSnapshotsOnStandbys(Oid storage) {
  Relation table = table_open(storage, NoLock);
  TransactionId newest_frozen = GetOldestNonRemovableTransactionId(table);
  TransactionIdRetreat(newest_frozen);
  pg::Entry([&] { LogStandbyConflict(table, newest_frozen); });
  table_close(table, NoLock);
}

// A rewrite ends by swapping files with a table that was made for the purpose.
void NoteIfRewrite(Oid relation) {
  HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
  if (row == nullptr) return;
  const Oid rewritten = reinterpret_cast<Form_pg_class>(GETSTRUCT(row))->relrewrite;
  ReleaseSysCache(row);
  if (!OidIsValid(rewritten)) return;
  NoteSourceChange({SourceChange::Kind::kRewrite, rewritten, InvalidOid});
  // VACUUM FULL commits before the changes are looked at.
  if (rewritten >= FirstNormalObjectId &&
      get_rel_namespace(rewritten) == get_namespace_oid(kStorageSchema, true))
    EndOlderSnapshotsOnStandbys(rewritten);
}

[[gnu::hot]] void ForgetSourceChanges(XactEvent event) {
  if (!pg::EndsTransaction(event)) return;
  source_changes = NIL;
  is_truncating = false;
}

[[gnu::hot]] void OnObjectAccess(ObjectAccessType access, Oid catalog, Oid object, int column,
                                 void* details) {
  if (access == OAT_POST_ALTER && catalog == InheritsRelationId) {
    NoteSourceChange({SourceChange::Kind::kInheritance, object,
                      static_cast<ObjectAccessPostAlter*>(details)->auxiliary_id});
  } else if (access == OAT_POST_ALTER && catalog == TriggerRelationId) {
    NoteSourceChange({SourceChange::Kind::kTriggerAltered, object, InvalidOid});
  } else if (access == OAT_POST_ALTER && catalog == RelationRelationId &&
             object >= FirstUnpinnedObjectId &&
             static_cast<ObjectAccessPostAlter*>(details)->is_internal) {
    NoteIfRewrite(object);
  } else if (access == OAT_DROP && catalog == TriggerRelationId && !IsUnfollowing()) {
    NoteDroppedTrigger(object);
  } else if (access == OAT_TRUNCATE) {
    is_truncating = true;
  } else if (access == OAT_POST_CREATE && catalog == ProcedureRelationId &&
             (!creating_extension || SearchSysCacheExists1(PROCOID, ObjectIdGetDatum(object)))) {
    // A new function, which is not visible yet, may take the place of one that is called by name.
    // Those of an extension are too many to look for.
    NoteSourceChange({SourceChange::Kind::kFunctionReplaced, object, InvalidOid});
  } else if ((access == OAT_POST_CREATE || access == OAT_DROP) && catalog == RelationRelationId &&
             column > 0) {
    NoteSourceChange({SourceChange::Kind::kFieldsChanged, object, InvalidOid});
  } else if (access == OAT_DROP && catalog == DatabaseRelationId) {
    ForgetActivity(object, NIL);
  }
}

// For `root` and its own partitions.
void ChangePartitions(const Follower& follower, Oid root, PartitionChange change) {
  const ContinuousView* view = FindViewByState(follower.state);
  if (view == nullptr) return;
  const bool is_joining = change == PartitionChange::kAttached;
  for (const Oid table : Each<Oid>(find_all_inheritors(root, AccessExclusiveLock, nullptr))) {
    if (IsFollowedBy(table, follower) == is_joining) continue;
    if (is_joining) FollowTable(*view, follower.source, table);
    if (get_rel_relkind(table) == RELKIND_RELATION) {
      ApplyPartitionChange(*view, follower.source, table, change);
    }
    if (!is_joining) UnfollowTable(follower.state, follower.source, table);
  }
}

void FollowInheritance(Oid child, Oid parent) {
  if (get_rel_name(child) == nullptr) return;
  for (auto* follower : Each<Follower*>(FollowersOf(parent))) {
    const ContinuousView* view = FindViewByState(follower->state);
    if (view == nullptr) continue;
    CheckFollowable(*view, parent);
    const bool is_attached =
        get_rel_relispartition(child) && get_partition_parent(child, true) == parent;
    // A view that was created in the middle of DETACH CONCURRENTLY never knew the partition.
    if (!is_attached && !IsFollowedBy(child, *follower)) MarkWholeView(*view, Barrier::kPlain);
    const PartitionChange removal = HoldsExclusiveLock(parent)
                                        ? PartitionChange::kDetached
                                        : PartitionChange::kDetachedConcurrently;
    ChangePartitions(*follower, child, is_attached ? PartitionChange::kAttached : removal);
    if (is_attached) MatchPersistence(*view);
  }
}

void FollowRewrite(Oid table) {
  for (auto* follower : Each<Follower*>(FollowersOf(table))) {
    if (const ContinuousView* view = FindViewByState(follower->state)) ApplyRewrite(*view);
  }
}

// DISABLE TRIGGER ALL would otherwise leave the view wrong without a word.
void KeepTriggerFiring(Oid oid) {
  const TriggerRow* trigger = ReadTrigger(oid);
  if (trigger == nullptr || trigger->firing == TRIGGER_FIRES_ALWAYS) return;
  if ((trigger->is_internal && trigger->function == OidOf(OwnFunction::kFollowTable)) ||
      trigger->function == OidOf(OwnFunction::kContinuousView)) {
    SetTriggerFiresAlways(oid);
  }
}

void DropPartition(Oid partition) {
  const Oid parent = get_partition_parent(partition, true);
  // The order in which DROP TABLE and writers lock them.
  LockRelationOid(parent, AccessExclusiveLock);
  LockRelationOid(partition, AccessExclusiveLock);
  if (!get_rel_relispartition(partition)) return;
  for (auto* follower : Each<Follower*>(FollowersOf(parent))) {
    ChangePartitions(*follower, partition, PartitionChange::kDropped);
  }
}

bool IsFollowedPartition(Oid table) {
  return OidIsValid(table) && get_rel_relispartition(table) && FollowersOf(table) != NIL;
}

// Those partitions for which `is_dropped` holds, unless it does for their whole table.
template <typename Test>
void DropPartitionsIf(Test is_dropped) {
  for (auto* marker : Each<Marker*>(AllMarkers())) {
    for (auto* trigger : Each<TriggerRow*>(
             TriggersDependingOn(TriggerRelationId, marker->trigger, OwnFunction::kFollowTable))) {
      if (TRIGGER_FOR_TRUNCATE(trigger->type) && is_dropped(trigger->table) &&
          !is_dropped(atooid(trigger->arguments[1])) && IsFollowedPartition(trigger->table)) {
        DropPartition(trigger->table);
      }
    }
  }
}

const char* WhyRowsMustStay(Oid table) {
  if (!IsInstalled()) return nullptr;
  for (auto* follower : Each<Follower*>(FollowersOf(table))) {
    const ContinuousView* view = FindViewByState(follower->state);
    if (const char* reason =
            view != nullptr ? WhyHistoryCannotBeKept(*view, follower->source) : nullptr)
      return reason;
  }
  return WhyRestoreHoldsExpiry(table);
}

std::string FindExpiryObstacle(Relation table) {
  const char* reason = pg::Call([&] { return WhyRowsMustStay(RelationGetRelid(table)); });
  return reason != nullptr ? reason : "";
}

void ObserveExpiry(Relation table, AttrNumber time_column, TimeWindow window, Snapshot snapshot) {
  pg::Call([&] {
    PushActiveSnapshot(snapshot);
    for (auto* follower : Each<Follower*>(FollowersOf(RelationGetRelid(table)))) {
      if (const ContinuousView* view = FindViewByState(follower->state)) {
        ApplyExpiry(*view, follower->source, RelationGetRelid(table), time_column,
                    {window.begin, window.end - 1});
      }
    }
    PopActiveSnapshot();
  });
}

void MarkViewsOfChangedTable(Oid root) {
  for (const Oid table : Each<Oid>(find_all_inheritors(root, NoLock, nullptr))) {
    for (auto* follower : Each<Follower*>(FollowersOf(table))) {
      const ContinuousView* view = FindViewByState(follower->state);
      if (view != nullptr && (table == root || follower->source == table))
        MarkWholeView(*view, Barrier::kPlain);
    }
  }
}

bool HasCommand(const AlterTableStmt& statement, AlterTableType type) {
  for (auto* command : Each<AlterTableCmd*>(statement.cmds)) {
    if (command->subtype == type) return true;
  }
  return false;
}

}  // namespace

// What the user may not drop is left for PostgreSQL to refuse.
void BeforeDroppingTables(const DropStmt& statement) {
  List* schemas = NIL;
  for (auto* name : Each<Node*>(statement.objects)) {
    if (statement.removeType == OBJECT_SCHEMA) {
      const Oid schema = get_namespace_oid(strVal(name), true);
      if (OidIsValid(schema) && pg::CurrentUserOwnsSchema(schema)) {
        schemas = lappend_oid(schemas, schema);
      }
      continue;
    }
    const Oid table =
        RangeVarGetRelid(makeRangeVarFromNameList(castNode(List, name)), NoLock, true);
    if (IsFollowedPartition(table) && (pg::CurrentUserOwnsRelation(table) ||
                                       pg::CurrentUserOwnsSchema(get_rel_namespace(table)))) {
      DropPartition(table);
    }
  }
  if (schemas != NIL && statement.behavior == DROP_CASCADE) {
    DropPartitionsIf([&](Oid table) { return list_member_oid(schemas, get_rel_namespace(table)); });
  }
}

void BeforeDroppingOwned(const DropOwnedStmt& statement) {
  List* roles = NIL;
  for (auto* name : Each<RoleSpec*>(statement.roles)) {
    const Oid role = get_rolespec_oid(name, false);
    if (has_privs_of_role(GetUserId(), role)) roles = lappend_oid(roles, role);
  }
  DropPartitionsIf([&](Oid table) { return list_member_oid(roles, RelationOwner(table)); });
}

bool IsInTableChange() {
  for (auto* change : Each<SourceChange*>(source_changes)) {
    if (change->kind != SourceChange::Kind::kFieldsChanged) return true;
  }
  return is_truncating && DatumGetInt32(OidFunctionCall0(F_PG_TRIGGER_DEPTH)) > 0;
}

void AfterTruncating() {
  if (DatumGetInt32(OidFunctionCall0(F_PG_TRIGGER_DEPTH)) == 0) is_truncating = false;
}

// Queries leave the partition out from the first of DETACH CONCURRENTLY's two commits on.
void BeforeAlteringTable(const AlterTableStmt& statement, Oid table) {
  if (!HasCommand(statement, AT_DetachPartition) || !pg::CurrentUserOwnsRelation(table) ||
      !castNode(PartitionCmd, linitial_node(AlterTableCmd, statement.cmds)->def)->concurrent) {
    return;
  }
  LockRelationOid(table, ShareUpdateExclusiveLock);
  for (auto* follower : Each<Follower*>(FollowersOf(table))) {
    if (const ContinuousView* view = FindViewByState(follower->state))
      MarkWholeView(*view, Barrier::kPlain);
  }
}

void AfterAlteringTable(const AlterTableStmt& statement, Oid table) {
  for (auto* command : Each<AlterTableCmd*>(statement.cmds)) {
    if (pg::SetsGenerationExpression(*command)) MarkViewsOfChangedTable(table);
  }
  if (!HasCommand(statement, AT_SetUnLogged) && !HasCommand(statement, AT_SetLogged)) return;
  CommandCounterIncrement();
  for (auto* follower : Each<Follower*>(FollowersOf(table))) {
    if (const ContinuousView* view = FindViewByState(follower->state)) MatchPersistence(*view);
  }
}

void FinishSourceChanges() {
  List* changes = source_changes;
  if (changes == NIL) return;
  source_changes = NIL;
  CommandCounterIncrement();
  if (!IsInstalled()) return;
  PushActiveSnapshot(GetTransactionSnapshot());
  for (auto* change : Each<SourceChange*>(changes)) {
    if (change->kind == SourceChange::Kind::kInheritance) {
      FollowInheritance(change->object, change->parent);
    } else if (change->kind == SourceChange::Kind::kTriggerAltered) {
      KeepTriggerFiring(change->object);
    } else if (change->kind == SourceChange::Kind::kFunctionReplaced) {
      AfterChangingFunction(change->object);
    } else if (change->kind == SourceChange::Kind::kFieldsChanged) {
      // The catalogs do not tell that this one was rolled back.
      if (SubTransactionIsActive(change->made_in)) AfterChangingFields(change->object);
    } else if (change->kind == SourceChange::Kind::kRewrite) {
      FollowRewrite(change->object);
    } else if (const ContinuousView* view = FindViewByState(change->object)) {
      // It went with some other object, and there was no chance to read it.
      MarkWholeView(*view, Barrier::kRemoval);
    }
  }
  PopActiveSnapshot();
}

void InitSourceDdl() {
  pg::OnObjectAccess(pg::Phase::kViews, OnObjectAccess);
  expiry_obstacle = FindExpiryObstacle;
  expiry_observer = ObserveExpiry;
  pg::OnTransaction(pg::Phase::kViews, ForgetSourceChanges);
}

}  // namespace columnar::views
