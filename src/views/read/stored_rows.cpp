#include "views/read/stored_rows.h"

#include "pg/nodes.h"
#include "views/definition/program.h"

namespace columnar::views {
namespace {

Oid FindIndexOn(Relation table, AttrNumber column) {
  for (const Oid index : Each<Oid>(RelationGetIndexList(table))) {
    HeapTuple row = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
    if (row == nullptr) continue;
    const auto* form = reinterpret_cast<Form_pg_index>(GETSTRUCT(row));
    const bool fits = form->indisvalid && form->indkey.values[0] == column;
    ReleaseSysCache(row);
    if (fits) return index;
  }
  return InvalidOid;
}

int MakeTimeKeys(Oid type, AttrNumber column, TimeSpan span, ScanKeyData* keys) {
  const Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
  int count = 0;
  const auto add = [&](NullableDatum bound, int strategy) {
    if (bound.isnull) return;
    ScanKeyInit(&keys[count++], column, strategy,
                get_opcode(get_opfamily_member(family, type, type, strategy)), bound.value);
  };
  const TimeBounds bounds = BoundsOf(type, span);
  add(bounds.lowest, BTGreaterEqualStrategyNumber);
  add(bounds.highest, BTLessEqualStrategyNumber);
  return count;
}

// A pack has no time key of its own.
void SearchForPacks(StoredRows* rows, Oid index) {
  ScanKeyData key;
  ScanKeyEntryInitialize(&key, SK_ISNULL | SK_SEARCHNULL,
                         rows->view->layout.KeyColumn(rows->view->layout.time_key), InvalidStrategy,
                         InvalidOid, InvalidOid, InvalidOid, 0);
  const bool has_index = OidIsValid(index);
  rows->scan = systable_beginscan(rows->table, index, has_index, rows->snapshot, has_index, &key);
}

void DescribeRow(StoredRows* rows) {
  const ContinuousView& view = *rows->view;
  TupleTableSlot* slot = rows->slot;
  rows->kind = static_cast<StateKind>(DatumGetInt16(slot->tts_values[0]));
  const bool* pack_nulls = slot->tts_isnull + view.layout.ColumnCount();
  rows->is_pack = HasPackColumns(view, rows->table) && !pack_nulls[PackColumn::kBytes];
  if (rows->is_pack) {
    rows->times = {DatumGetInt64(rows->PackField(PackColumn::kFrom)),
                   DatumGetInt64(rows->PackField(PackColumn::kTo))};
    return;
  }
  const int column = view.layout.KeyColumn(view.layout.time_key) - 1;
  const int64_t time = view.layout.time_key < 0
                           ? kNoTime
                           : TimeOfValue(view.program->axis.type, slot->tts_values[column],
                                         slot->tts_isnull[column]);
  rows->times = {time, time};
}

}  // namespace

StoredRows StoredRows::Open(const ContinuousView& view, Relation states, TupleTableSlot* slot,
                            Snapshot snapshot, TimeSpan span, Search search) {
  StoredRows rows{};
  rows.view = &view;
  rows.table = states;
  rows.snapshot = snapshot;
  rows.slot = slot;
  rows.span = span;
  const bool has_packs = HasPackColumns(view, states);
  const AttrNumber column = view.layout.KeyColumn(view.layout.time_key);
  const Oid index = search != Search::kByScan && view.layout.time_key >= 0
                        ? FindIndexOn(states, column)
                        : InvalidOid;
  if (search == Search::kPacksOnly) {
    rows.only_packs = true;
    if (has_packs) SearchForPacks(&rows, index);
    return rows;
  }
  ScanKeyData keys[2];
  const int key_count =
      OidIsValid(index) ? MakeTimeKeys(view.program->axis.type, column, span, keys) : 0;
  rows.scan = systable_beginscan(states, index, key_count > 0, snapshot, key_count, keys);
  if (key_count > 0 && has_packs) rows.index_of_packs = index;
  return rows;
}

bool StoredRows::Next() {
  ExecClearTuple(slot);
  while (scan != nullptr) {
    row = systable_getnext(scan);
    if (row == nullptr) {
      MemoryContext outer = MemoryContextSwitchTo(GetMemoryChunkContext(scan));
      Close();
      if (OidIsValid(index_of_packs)) SearchForPacks(this, std::exchange(index_of_packs, 0));
      MemoryContextSwitchTo(outer);
      continue;
    }
    heap_deform_tuple(row, slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
    DescribeRow(this);
    if (!span.Intersection(times).IsEmpty() && (is_pack || !only_packs)) {
      ExecStoreVirtualTuple(slot);
      return true;
    }
    CHECK_FOR_INTERRUPTS();
  }
  return false;
}

void StoredRows::Close() {
  if (scan != nullptr) systable_endscan(scan);
  scan = nullptr;
}

bool StoredRows::CanBeRecomputed(TimeSpan frozen) const {
  return !view->inserts_only && kind == StateKind::kLive && frozen.Intersection(times).IsEmpty();
}

int64_t StoredRows::Bytes() const {
  int64_t bytes = row->t_len;
  for (int column = 0; HeapTupleHasExternal(row) && column < slot->tts_nvalid; ++column) {
    if (!slot->tts_isnull[column] && TupleDescAttr(slot->tts_tupleDescriptor, column)->attlen == -1)
      bytes += static_cast<int64_t>(toast_datum_size(slot->tts_values[column]));
  }
  return bytes;
}

double EstimatePackedStates(const ContinuousView& view) {
  constexpr int kSampledPacks = 256;
  int packs = 0;
  double states = 0;
  double bytes = 0;
  Oid toast = InvalidOid;
  VisitStoredRows(view, SnapshotSelf, TimeSpan::All(), StoredRows::Search::kPacksOnly,
                  [&](const StoredRows& rows) {
                    toast = rows.table->rd_rel->reltoastrelid;
                    states += static_cast<double>(rows.StateCount());
                    bytes += static_cast<double>(rows.Bytes());
                    return ++packs < kSampledPacks;
                  });
  if (packs < kSampledPacks || !OidIsValid(toast)) return states;
  Relation table = table_open(toast, AccessShareLock);
  const double all_bytes = static_cast<double>(RelationGetNumberOfBlocks(table)) * BLCKSZ;
  table_close(table, AccessShareLock);
  return states * std::max(all_bytes / bytes, 1.0);
}

}  // namespace columnar::views
