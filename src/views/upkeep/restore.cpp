#include "views/upkeep/restore.h"

#include "base/assertion.h"
#include "pg/nodes.h"
#include "views/catalog/trigger_catalog.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/identity.h"
#include "views/compute/row_rights.h"
#include "views/definition/definition.h"
#include "views/read/marks.h"
#include "views/read/state_cursor.h"
#include "views/upkeep/activity.h"
#include "views/upkeep/repair.h"

namespace columnar::views {
namespace {

Oid RelationOfRule(Oid rule) {
  Relation catalog = table_open(RewriteRelationId, AccessShareLock);
  HeapTuple row = get_catalog_object_by_oid(catalog, Anum_pg_rewrite_oid, rule);
  table_close(catalog, AccessShareLock);
  return row == nullptr ? InvalidOid : reinterpret_cast<Form_pg_rewrite>(GETSTRUCT(row))->ev_class;
}

// The query of a view that begins with `relation` and has no marker, or InvalidOid.
Oid FindUnarmedQuery(Oid relation) {
  const Oid schema = get_namespace_oid(kStorageSchema, true);
  for (const Oid rule : Each<Oid>(DependentsOf(RelationRelationId, relation, RewriteRelationId))) {
    const Oid query = RelationOfRule(rule);
    if (OidIsValid(query) && get_rel_namespace(query) == schema && FindMarker(query) == nullptr &&
        FindDriver(StoredQueryOf(query))->relid == relation) {
      return query;
    }
  }
  return InvalidOid;
}

// An owner who loses a right later has a view that is built.
bool AwaitsRights(const ContinuousView& view) {
  return OidIsValid(FindUnreadableSource(view, view.owner)) &&
         ReadMarks(view, SnapshotSelf).is_unbuilt;
}

// Any other view recomputes all that the rows can add.
bool CanCountTwice(const ContinuousView& view) {
  return view.inserts_only || view.options.retention != nullptr;
}

bool HasNoRows(Oid root) {
  for (const Oid oid : Each<Oid>(find_all_inheritors(root, AccessShareLock, nullptr))) {
    if (get_rel_relkind(oid) != RELKIND_RELATION) continue;
    Relation table = table_open(oid, NoLock);
    TupleTableSlot* slot = table_slot_create(table, nullptr);
    TableScanDesc scan = table_beginscan(table, GetActiveSnapshot(), 0, nullptr);
    const bool has_row = table_scan_getnextslot(scan, ForwardScanDirection, slot);
    table_endscan(scan);
    ExecDropSingleTupleTableSlot(slot);
    table_close(table, NoLock);
    if (has_row) return false;
  }
  return true;
}

// Each session of a restore shares this lock until it ends, which for pg_restore is when all do.
LOCKTAG RestoreLockOf(const ContinuousView& view) {
  // Users' advisory locks have 1 or 2 there.
  constexpr uint16 kRestoreLockSpace = 0xc01;
  LOCKTAG tag;
  SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, RelationRelationId, view.state, kRestoreLockSpace);
  return tag;
}

void JoinRestore(const ContinuousView& view) {
  const LOCKTAG tag = RestoreLockOf(view);
  LockAcquire(&tag, ShareLock, /*sessionLock=*/true, false);
}

bool IsBeingRestored(const ContinuousView& view) {
  const LOCKTAG tag = RestoreLockOf(view);
  if (LockAcquire(&tag, ExclusiveLock, false, /*dontWait=*/true) == LOCKACQUIRE_NOT_AVAIL)
    return true;
  LockRelease(&tag, ExclusiveLock, false);
  return false;
}

void MarkRestored(const ContinuousView& view) {
  if (!IsRestoreSession() || !CanCountTwice(view)) return;
  JoinRestore(view);
  if (ReadMarks(view, SnapshotSelf).is_restored) return;
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kChange);
  writer.Mark(MarkKind::kRestored, {});
  writer.touched = TimeSpan::All();
  writer.Close();
  NoteWrites(view.state, {.rows = 1, .span = {}});
}

// A subscription's first copy has brought the publisher's states, and will bring the rows too.
void KeepOnlyCopiedHistory(const ContinuousView& view) {
  CommandCounterIncrement();
  PushActiveSnapshot(GetTransactionSnapshot());
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  ForEachState(view, TimeSpan::All(), [&](Relation, const StateCursor& state) {
    if (state.kind == StateKind::kHistory || !TransactionIdIsCurrentTransactionId(state.writer))
      return;
    if (state.kind == StateKind::kReserve)
      writer.Append(StateKind::kHistory, state.values(), state.nulls());
    state.Delete();
  });
  writer.Close();
  PopActiveSnapshot();
}

// In TopMemoryContext: the tables that this session has begun to fill with INSERTs.
List* tables_being_restored = NIL;

}  // namespace

const char* WhyRestoreHoldsExpiry(Oid table) {
  for (const Oid source : Each<Oid>(lappend_oid(get_partition_ancestors(table), table))) {
    if (const Oid query = FindUnarmedQuery(source); OidIsValid(query)) {
      return psprintf(
          "View %s is being restored, and would not keep the rows as history: finish the restore, "
          "or drop the view.",
          QualifiedName(query));
    }
  }
  return nullptr;
}

bool ViewsOnViewAwaitRestore(const ContinuousView& view) {
  for (auto* outer : Each<ContinuousView*>(ViewsOnView(view))) {
    if (AwaitsRights(view) || AwaitsRights(*outer)) return true;
  }
  return OidIsValid(FindUnarmedQuery(view.view));
}

bool IsRestoringInto(const ContinuousView& view, Oid table) {
  if (!IsRestoreSession() || !CanCountTwice(view)) return false;
  if (ActivePortal != nullptr && ActivePortal->commandTag == CMDTAG_COPY) return true;
  // These may also be the user's own, after a dump that was run in their session.
  if (list_member_oid(tables_being_restored, table)) return true;
  if (!HasNoRows(table)) return false;
  MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);
  tables_being_restored = lappend_oid(tables_being_restored, table);
  MemoryContextSwitchTo(outer);
  return true;
}

void NoteRestoredRows(StateWriter* writer) {
  const ContinuousView& view = *writer->view;
  JoinRestore(view);
  const Marks marks = ReadMarks(view, SnapshotSelf);
  if (marks.is_loading &&
      (view.inserts_only || (marks.whole_count > 0 && marks.stale.keys == nullptr)))
    return;
  writer->Mark(MarkKind::kLoading, {});
  if (!view.inserts_only) writer->Mark(MarkKind::kWhole);
}

void NoteRestoredStorage(const ContinuousView& view) {
  if (IsLogicalWorker() && view.inserts_only) KeepOnlyCopiedHistory(view);
  MarkWholeView(view, Barrier::kNone);
  MarkRestored(view);
}

void NoteRestoredMarker(const ContinuousView& view) {
  // pg_restore waits for the rows of any other table before it creates the marker.
  if (get_rel_relkind(view.sources.driver) != RELKIND_PARTITIONED_TABLE) return;
  PushLatestSnapshot(view);
  const bool has_data = !HasNoRows(view.marks) || !HasNoRows(view.state);
  PopActiveSnapshot();
  if (has_data) MarkRestored(view);
}

bool SettleRestore(const ContinuousView& view) {
  COLUMNAR_ASSERT(HoldsUpkeepLock(view));
  if (const Marks marks = ReadMarks(view, SnapshotSelf); !marks.is_restored && !marks.is_loading)
    return true;
  if (IsBeingRestored(view)) return false;
  PushUpkeepSnapshot(view);
  const Marks marks = ReadMarks(view, GetActiveSnapshot());
  StateWriter writer = StateWriter::Open(view, StateWriter::Purpose::kUpkeep);
  ForEachState(view, marks.is_loading ? TimeSpan::All() : TimeSpan{},
               [&](Relation, const StateCursor& state) {
                 if (state.kind != StateKind::kLoaded) return;
                 if (!marks.is_restored)
                   writer.Append(StateKind::kLive, state.values(), state.nulls());
                 state.Delete();
               });
  writer.Close();
  DeleteMarks(view, {MarkKind::kLoading});
  // The rows may yet come in a session of their own.
  if (view.sources.driver_is_view || !HasNoRows(view.sources.driver))
    DeleteMarks(view, {MarkKind::kRestored});
  PopActiveSnapshot();
  CommandCounterIncrement();
  return true;
}

}  // namespace columnar::views
