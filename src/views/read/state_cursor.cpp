#include "views/read/state_cursor.h"

#include "pg/memory.h"
#include "pg/nodes.h"
#include "views/definition/program.h"
#include "views/packs/open_pack.h"
#include "views/write/state_writer.h"

namespace columnar::views {
namespace {

void EnterPack(StateCursor* cursor) {
  if (cursor->pack == nullptr) {
    cursor->pack_memory =
        AllocSetContextCreate(cursor->memory, "pack of states", ALLOCSET_SMALL_SIZES);
    const PackLayout& layout = *PackLayoutOf(*cursor->view);
    cursor->pack =
        pg::Entry([&] { return pg::NewInContext<OpenPack>(cursor->pack_memory, layout); });
  }
  cursor->is_in_pack = true;
  cursor->pack_is_folded = cursor->stored.IsFoldedPack();
  cursor->next_place = 0;
  pg::Entry([&] { cursor->pack->Load(cursor->values(), cursor->nulls(), cursor->stored.span); });
}

void ReadPackedState(StateCursor* cursor, const Bitmapset* needed) {
  TupleTableSlot* slot = ExecClearTuple(cursor->slot);
  const uint32_t place = cursor->next_place++;
  cursor->time = cursor->pack->TimeAt(place);
  pg::Entry([&] { cursor->pack->ReadState(place, needed, cursor->values(), cursor->nulls()); });
  std::fill_n(slot->tts_isnull + cursor->view->layout.ColumnCount(), PackColumn::kCount, true);
  ExecStoreVirtualTuple(slot);
}

// A pack from which states have been deleted is replaced by one of the others.
void LeavePack(StateCursor* cursor) {
  cursor->is_in_pack = false;
  if (!cursor->pack->HasDeleted()) return;
  DeleteStoredRow(cursor->stored.table, &cursor->stored.row->t_self);
  pg::Entry([&] { cursor->pack->ChooseSurvivors(); });
  if (cursor->pack->size() == 0) return;
  StateWriter writer = StateWriter::Open(*cursor->view, StateWriter::Purpose::kUpkeep);
  writer.PackAll(cursor->stored.times, cursor->pack_is_folded);
  for (cursor->next_place = 0; cursor->next_place < cursor->pack->size();) {
    ReadPackedState(cursor, nullptr);
    writer.Append(cursor->kind, cursor->values(), cursor->nulls());
  }
  writer.Close();
}

}  // namespace

StateCursor StateCursor::Open(const ContinuousView& view, Relation states, TupleTableSlot* slot,
                              Snapshot snapshot, TimeSpan span, bool use_index) {
  StateCursor cursor{};
  cursor.view = &view;
  cursor.slot = slot;
  cursor.memory = CurrentMemoryContext;
  cursor.stored =
      StoredRows::Open(view, states, slot, snapshot, span,
                       use_index ? StoredRows::Search::kByIndex : StoredRows::Search::kByScan);
  return cursor;
}

bool StateCursor::Next() {
  while (!is_in_pack || next_place == pack->size()) {
    if (is_in_pack) LeavePack(this);
    if (!stored.Next()) return false;
    writer = HeapTupleHeaderGetXmin(stored.row->t_data);
    kind = stored.kind;
    time = stored.times.from;
    if (!stored.is_pack) return true;
    CHECK_FOR_INTERRUPTS();
    if (kind == StateKind::kLive && discarded.Intersection(stored.times) == stored.times) {
      Delete();
    } else {
      EnterPack(this);
    }
  }
  ReadPackedState(this, needed);
  return true;
}

void StateCursor::Delete() const {
  if (!is_in_pack) return DeleteStoredRow(stored.table, &stored.row->t_self);
  pg::Entry([&] { pack->Delete(next_place - 1); });
}

void StateCursor::Close() {
  if (is_in_pack) LeavePack(this);
  stored.Close();
  if (pack != nullptr) MemoryContextDelete(pack_memory);
  pack = nullptr;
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
