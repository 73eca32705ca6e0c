#include "views/read/state_cursor.h"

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

}  // namespace

StateCursor StateCursor::Open(const ContinuousView& view, Relation states, TupleTableSlot* slot,
                              Snapshot snapshot, TimeSpan span, bool use_index) {
  ScanKeyData keys[2];
  int key_count = 0;
  Oid index = InvalidOid;
  if (use_index && view.layout.time_key >= 0) {
    const AttrNumber column = view.layout.KeyColumn(view.layout.time_key);
    index = FindIndexOn(states, column);
    if (OidIsValid(index)) key_count = MakeTimeKeys(view.program->axis.type, column, span, keys);
  }
  StateCursor cursor{};
  cursor.view = &view;
  cursor.scan = systable_beginscan(states, index, key_count > 0, snapshot, key_count, keys);
  cursor.slot = slot;
  cursor.span = span;
  return cursor;
}

bool StateCursor::Next() {
  const int time_key = view->layout.time_key;
  ExecClearTuple(slot);
  while (HeapTuple tuple = systable_getnext(scan)) {
    heap_deform_tuple(tuple, slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull);
    const int column = view->layout.KeyColumn(time_key) - 1;
    time = time_key < 0 ? kNoTime
                        : TimeOfValue(view->program->axis.type, slot->tts_values[column],
                                      slot->tts_isnull[column]);
    if (!span.Contains(time)) {
      CHECK_FOR_INTERRUPTS();
      continue;
    }
    position = &tuple->t_self;
    writer = HeapTupleHeaderGetXmin(tuple->t_data);
    kind = static_cast<StateKind>(DatumGetInt16(slot->tts_values[StateLayout::kKindColumn - 1]));
    ExecStoreVirtualTuple(slot);
    return true;
  }
  return false;
}

void StateCursor::Close() {
  if (scan != nullptr) systable_endscan(scan);
  scan = nullptr;
}

void PutFlatRow(Tuplestorestate* rows, TupleDesc type, Datum* values, bool* nulls) {
  HeapTuple row = heap_form_tuple(type, values, nulls);
  HeapTuple flat = toast_flatten_tuple(row, type);
  tuplestore_puttuple(rows, flat);
  heap_freetuple(flat);
  heap_freetuple(row);
}

uint64_t HashOfKeys(const ContinuousView& view, const Datum* values, const bool* nulls) {
  uint64_t hash = 1;
  for (int i = 0; i < list_length(view.layout.keys); ++i) {
    const auto* key = TupleDescAttr(view.program->result_type, i);
    const uint32 own = nulls[i] ? 0 : datum_image_hash(values[i], key->attbyval, key->attlen);
    hash = hash_bytes_uint32_extended(own, hash);
  }
  return hash;
}

RegionTest RegionTest::For(const ContinuousView& view, const Region& region) {
  RegionTest test = {region.span, nullptr, nullptr};
  if (List* conditions = KeyConditions(view, region, true); conditions != NIL) {
    convert_saop_to_hashed_saop(AsNode(conditions));
    test.keys = ExecInitQual(conditions, nullptr);
    test.context = CreateStandaloneExprContext();
  }
  return test;
}

bool RegionTest::Holds(const StateCursor& cursor) const {
  if (!span.Contains(cursor.time)) return false;
  if (keys == nullptr) return true;
  context->ecxt_scantuple = cursor.slot;
  return ExecQualAndReset(keys, context);
}

}  // namespace columnar::views
