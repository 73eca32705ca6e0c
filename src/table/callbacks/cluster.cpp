// VACUUM FULL and CLUSTER.

#include "pg/compat_table.h"
#include "table/callbacks/install.h"
#include "table/read/row_locator.h"
#include "table/read/row_scan.h"
#include "table/upkeep/table_copier.h"

namespace columnar {
namespace {

void CopyInStoredOrder(Relation table, const CopyRule& rule, TupleTableSlot* slot,
                       TableCopier& copier) {
  RowScan rows(table, SnapshotAny, rule, TableReader::Purpose::kUpkeep);
  while (rows.Next(true)) {
    if (!copier.Keeps(rows.version())) continue;
    rows.Store(slot);
    copier.Add(rows.version(), slot);
  }
}

void CopyInIndexOrder(Relation table, Relation index, const CopyRule& rule, TupleTableSlot* slot,
                      TableCopier& copier) {
  IndexScanDesc scan = pg::Call([&] {
    IndexScanDesc begun = pg::BeginIndexScan(table, index, SnapshotAny);
    index_rescan(begun, nullptr, 0, nullptr, 0);
    return begun;
  });
  while (ItemPointer tid =
             pg::Call([&] { return index_getnext_tid(scan, ForwardScanDirection); })) {
    pg::CheckForInterrupts();
    const std::optional<StoredRow> row = RowLocator(table, *tid).Find(rule);
    if (!row || !copier.Keeps(row->version)) continue;
    row->Store(table, slot);
    copier.Add(row->version, slot);
  }
  pg::Call([&] { index_endscan(scan); });
}

Tuplesortstate* SortByIndex(Relation table, Relation index, const CopyRule& rule,
                            TupleTableSlot* slot, TableCopier& copier) {
  Tuplesortstate* sort = pg::Call([&] {
    return tuplesort_begin_cluster(RelationGetDescr(table), index, maintenance_work_mem, nullptr,
                                   TUPLESORT_NONE);
  });
  RowScan rows(table, SnapshotAny, rule, TableReader::Purpose::kUpkeep);
  while (rows.Next(true)) {
    if (!copier.Keeps(rows.version())) continue;
    rows.Store(slot);
    pg::Call([&] {
      HeapTuple tuple = ExecCopySlotHeapTuple(slot);
      tuplesort_putheaptuple(sort, tuple);
      heap_freetuple(tuple);
    });
  }
  pg::Call([&] { tuplesort_performsort(sort); });
  return sort;
}

void CopySorted(Relation table, Tuplesortstate* sort, const CopyRule& rule, TupleTableSlot* slot,
                TableCopier& copier) {
  while (HeapTuple tuple = pg::Call([&] { return tuplesort_getheaptuple(sort, true); })) {
    pg::CheckForInterrupts();
    pg::Call([&] { ExecForceStoreHeapTuple(tuple, slot, false); });
    copier.Add(RowLocator(table, tuple->t_self).Find(rule).value().version, slot);
  }
  pg::Call([&] { tuplesort_end(sort); });
}

void CopyForCluster(Relation table, Relation copy, Relation index, bool use_sort,
                    TransactionId /*oldest_xmin*/, TransactionId* xid_cutoff,
                    MultiXactId* /*multixact_cutoff*/, double* kept, double* dropped,
                    double* recently_dead) {
  TupleTableSlot* slot = table_slot_create(table, nullptr);
  const CopyRule rule = CopyRule::ForEverybody(table);
  *xid_cutoff = TransactionIdOlder(*xid_cutoff, rule.horizon());
  TableCopier copier(table, copy, rule.horizon(),
                     index != nullptr ? TableCopier::Ids::kRenumber : TableCopier::Ids::kKeep);
  if (index == nullptr) {
    CopyInStoredOrder(table, rule, slot, copier);
  } else if (use_sort) {
    CopySorted(table, SortByIndex(table, index, rule, slot, copier), rule, slot, copier);
  } else {
    CopyInIndexOrder(table, index, rule, slot, copier);
  }
  const TableCopier::Counts counts = copier.Finish();
  *kept = counts.kept;
  *dropped = counts.dropped;
  *recently_dead = counts.recently_dead;
  pg::Call([&] { ExecDropSingleTupleTableSlot(slot); });
}

}  // namespace

void InstallClusterCallback(TableAmRoutine& routine) {
  routine.relation_copy_for_cluster = kGuarded<CopyForCluster>;
}

}  // namespace columnar
