#pragma once

// Differences between versions in what a table access method deals with. None of this is guarded.

#include <span>

#include "pg/postgres.h"

extern "C" {
#include <postmaster/autovacuum.h>
#include <utils/pgstat_internal.h>
}

namespace columnar::pg {

inline Oid AccessMethodOf(Oid relation) {
  HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
  if (tuple == nullptr) return InvalidOid;
  const Oid method = reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple))->relam;
  ReleaseSysCache(tuple);
  return method;
}

inline bool IsAutovacuumWorker() { return MyBackendType == B_AUTOVAC_WORKER; }

struct FreezeLimits {
  TransactionId xid;
  MultiXactId multixact;
};

#if PG_VERSION_NUM >= 160000

using IndexUpdates = TU_UpdateIndexes;
inline constexpr IndexUpdates kUpdateNoIndex = TU_None;
inline constexpr IndexUpdates kUpdateAllIndexes = TU_All;

inline auto& NewFileCallback(TableAmRoutine& routine) {
  return routine.relation_set_new_filelocator;
}
inline void CountUpdate(Relation table) { pgstat_count_heap_update(table, false, true); }
inline Oid TableOf(const PgStat_TableXactStatus& status) { return status.parent->id; }
inline void SetTableOf(IndexVacuumInfo& info, Relation table) { info.heaprel = table; }

inline bool NextSortedDatum(Tuplesortstate* sort, Datum* value) {
  bool is_null = false;
  return tuplesort_getdatum(sort, true, false, value, &is_null, nullptr);
}

inline FreezeLimits FreezeLimitsFor(Relation table, const VacuumParams& parameters) {
  VacuumCutoffs cutoffs;
  vacuum_get_cutoffs(table, &parameters, &cutoffs);
  return {cutoffs.FreezeLimit, cutoffs.OldestMxact};
}

#else

using IndexUpdates = bool;
inline constexpr IndexUpdates kUpdateNoIndex = false;
inline constexpr IndexUpdates kUpdateAllIndexes = true;

inline auto& NewFileCallback(TableAmRoutine& routine) { return routine.relation_set_new_filenode; }
inline void CountUpdate(Relation table) { pgstat_count_heap_update(table, false); }
inline Oid TableOf(const PgStat_TableXactStatus& status) { return status.parent->t_id; }
inline void SetTableOf(IndexVacuumInfo& /*info*/, Relation /*table*/) {}

inline bool NextSortedDatum(Tuplesortstate* sort, Datum* value) {
  bool is_null = false;
  return tuplesort_getdatum(sort, true, value, &is_null, nullptr);
}

inline FreezeLimits FreezeLimitsFor(Relation table, const VacuumParams& parameters) {
  FreezeLimits limits;
  TransactionId oldest_xmin;
  MultiXactId multixact_cutoff;
  vacuum_set_xid_limits(table, parameters.freeze_min_age, parameters.freeze_table_age,
                        parameters.multixact_freeze_min_age, parameters.multixact_freeze_table_age,
                        &oldest_xmin, &limits.multixact, &limits.xid, &multixact_cutoff);
  return limits;
}

#endif

#if PG_VERSION_NUM >= 170000

inline void SetOwnTupleTest(TupleTableSlotOps& operations, bool (*test)(TupleTableSlot*)) {
  operations.is_current_xact_tuple = test;
}

template <auto BeginBlock>
void SetAnalyzeBlock(TableAmRoutine& routine) {
  routine.scan_analyze_next_block = [](TableScanDesc scan, ReadStream* stream) {
    BufferAccessStrategy strategy = nullptr;
    const BlockNumber block = read_stream_next_block(stream, &strategy);
    return block != InvalidBlockNumber && BeginBlock(scan, block);
  };
}

#else

inline void SetOwnTupleTest(TupleTableSlotOps& /*operations*/, bool (* /*test*/)(TupleTableSlot*)) {
}

template <auto BeginBlock>
void SetAnalyzeBlock(TableAmRoutine& routine) {
  routine.scan_analyze_next_block = [](TableScanDesc scan, BlockNumber block,
                                       BufferAccessStrategy) { return BeginBlock(scan, block); };
}

#endif

#if PG_VERSION_NUM >= 180000

inline void VacuumDelayPoint() { vacuum_delay_point(false); }

inline bool AllowsTruncation(Relation table) {
  const auto* options = reinterpret_cast<const StdRdOptions*>(table->rd_options);
  return options != nullptr && options->vacuum_truncate_set ? options->vacuum_truncate
                                                            : vacuum_truncate;
}

inline void InitializeParallelScan(Relation table, ParallelTableScanDescData& scan) {
  scan.phs_locator = table->rd_locator;
  scan.phs_syncscan = false;
}

inline IndexScanDesc BeginIndexScan(Relation table, Relation index, Snapshot snapshot) {
  return index_beginscan(table, index, snapshot, nullptr, 0, 0);
}

inline void UpdateClassStatistics(Relation relation, BlockNumber pages, double rows, bool has_index,
                                  TransactionId frozen, MultiXactId multixact) {
  vac_update_relstats(relation, pages, rows, 0, 0, has_index, frozen, multixact, nullptr, nullptr,
                      false);
}

inline void ReportVacuum(Relation table, double live, double dead, TimestampTz start) {
  pgstat_report_vacuum(RelationGetRelid(table), false, static_cast<PgStat_Counter>(live),
                       static_cast<PgStat_Counter>(dead), start);
}

// BeginBlock is given no offsets for a lossy block.
template <auto BeginBlock, auto NextRow>
void SetBitmapScan(TableAmRoutine& routine) {
  routine.scan_bitmap_next_tuple = [](TableScanDesc scan, TupleTableSlot* slot, bool* recheck,
                                      uint64* lossy_pages, uint64* exact_pages) {
    while (!NextRow(scan, slot)) {
      CHECK_FOR_INTERRUPTS();
      TBMIterateResult block;
      if (!tbm_iterate(&scan->st.rs_tbmiterator, &block)) return false;
      OffsetNumber offsets[TBM_MAX_TUPLES_PER_PAGE];
      const int count =
          block.lossy ? 0 : tbm_extract_page_tuple(&block, offsets, TBM_MAX_TUPLES_PER_PAGE);
      *recheck = block.recheck;
      ++*(block.lossy ? lossy_pages : exact_pages);
      BeginBlock(scan, block.blockno, std::span<const OffsetNumber>(offsets, count));
    }
    return true;
  };
}

inline constexpr bool kBitmapScansPrefetch = false;
inline void StopBitmapPrefetching(PlanState* /*node*/, const TableAmRoutine* /*routine*/) {}

#else

inline void VacuumDelayPoint() { vacuum_delay_point(); }

inline bool AllowsTruncation(Relation table) {
  const auto* options = reinterpret_cast<const StdRdOptions*>(table->rd_options);
  return options == nullptr || options->vacuum_truncate;
}

inline void InitializeParallelScan(Relation table, ParallelTableScanDescData& scan) {
  scan.phs_relid = RelationGetRelid(table);
  scan.phs_syncscan = false;
}

inline IndexScanDesc BeginIndexScan(Relation table, Relation index, Snapshot snapshot) {
  return index_beginscan(table, index, snapshot, 0, 0);
}

inline void UpdateClassStatistics(Relation relation, BlockNumber pages, double rows, bool has_index,
                                  TransactionId frozen, MultiXactId multixact) {
  vac_update_relstats(relation, pages, rows, 0, has_index, frozen, multixact, nullptr, nullptr,
                      false);
}

inline void ReportVacuum(Relation table, double live, double dead, TimestampTz /*start*/) {
  pgstat_report_vacuum(RelationGetRelid(table), false, static_cast<PgStat_Counter>(live),
                       static_cast<PgStat_Counter>(dead));
}

template <auto BeginBlock, auto NextRow>
void SetBitmapScan(TableAmRoutine& routine) {
  routine.scan_bitmap_next_block = [](TableScanDesc scan, TBMIterateResult* block) {
    BeginBlock(scan, block->blockno,
               std::span<const OffsetNumber>(&block->offsets[0], std::max(block->ntuples, 0)));
    return true;
  };
  routine.scan_bitmap_next_tuple = [](TableScanDesc scan, TBMIterateResult*, TupleTableSlot* slot) {
    return NextRow(scan, slot);
  };
}

inline bool StopPrefetchingWalker(PlanState* node, void* routine) {
  if (IsA(node, BitmapHeapScanState)) {
    auto* scan = reinterpret_cast<BitmapHeapScanState*>(node);
    if (scan->ss.ss_currentRelation->rd_tableam == routine) scan->prefetch_maximum = 0;
  }
#if PG_VERSION_NUM >= 160000
  return planstate_tree_walker(node, StopPrefetchingWalker, routine);
#else
  using Walker = bool (*)();
  return planstate_tree_walker(
      node, reinterpret_cast<Walker>(reinterpret_cast<void (*)()>(StopPrefetchingWalker)), routine);
#endif
}

// A bitmap scan takes the blocks of TIDs for blocks of the file, and fails past its end.
inline constexpr bool kBitmapScansPrefetch = true;
inline void StopBitmapPrefetching(PlanState* node, const TableAmRoutine* routine) {
  if (node != nullptr) StopPrefetchingWalker(node, const_cast<TableAmRoutine*>(routine));
}

#endif

}  // namespace columnar::pg
