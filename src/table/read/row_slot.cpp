#include "table/read/row_slot.h"

#include "pg/compat_table.h"
#include "pg/guard.h"
#include "storage/inserters.h"
#include "storage/row_marks.h"
#include "storage/visibility.h"
#include "table/row_record.h"

namespace columnar {
namespace {

// What a slot knows of its row's header. It has no inserter if the row is not a stored one.
struct RowLabel {
  Oid table;  // the executor may change the slot's own
  RowId id;
  Stamp inserted;
  Stamp deleted;
  TransactionId locker;
};

// PostgreSQL allocates it zeroed, and runs no constructor.
struct RowSlot {
  VirtualTupleTableSlot base;
  RowLabel label;
  // Holds the decoded values. Resetting it, as an abort does too, lets go of `block`.
  MemoryContext values_context;
  MemoryContextCallback on_reset;
  std::shared_ptr<BlockValues>* block;
  uint32_t row;
};

RowSlot& AsRowSlot(TupleTableSlot* slot) { return *reinterpret_cast<RowSlot*>(slot); }

// Fills in the values from tts_nvalid up to `end`, or as many as the block has.
void DecodeBlockRow(BlockValues& block, uint32_t row, TupleTableSlot* slot, int end) {
  for (int i = slot->tts_nvalid; i < std::min(end, block.columns()); ++i) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(slot->tts_tupleDescriptor, i);
    slot->tts_values[i] = 0;
    slot->tts_isnull[i] = true;
    if (!attribute.attisdropped) {
      const auto [column, index] = block.Read(i, row);
      if (IsBytes(column.kind) == attribute.attbyval) {
        throw Error(ERRCODE_DATA_CORRUPTED,
                    "a stored column does not match the table's definition");
      }
      if (!column.IsNull(index)) {
        slot->tts_values[i] =
            EntryToDatum(column, {column.kind, attribute.attlen}, column.EntryOf(index));
        slot->tts_isnull[i] = false;
      }
    }
    slot->tts_nvalid = static_cast<AttrNumber>(i + 1);
  }
}

void DecodeSlotValues(TupleTableSlot* slot, int end) {
  const RowSlot& self = AsRowSlot(slot);
  if (self.block == nullptr) return;
  MemoryContext caller = MemoryContextSwitchTo(self.values_context);
  pg::Entry([&] { DecodeBlockRow(**self.block, self.row, slot, end); });
  MemoryContextSwitchTo(caller);
}

void ClearRowSlot(TupleTableSlot* slot) {
  RowSlot& self = AsRowSlot(slot);
  if (self.values_context != nullptr) MemoryContextReset(self.values_context);
  self.label = {};
  TTSOpsVirtual.clear(slot);
}

void ReleaseRowSlot(TupleTableSlot* slot) {
  RowSlot& self = AsRowSlot(slot);
  if (self.values_context != nullptr) MemoryContextDelete(self.values_context);
  self.values_context = nullptr;
}

const RowLabel& LabelOfSlot(TupleTableSlot* slot) {
  if (!AsRowSlot(slot).label.inserted.IsSet()) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot retrieve a system column in this context"));
  }
  return AsRowSlot(slot).label;
}

TransactionId XminOf(const RowLabel& label) {
  if (label.inserted.xid != FrozenTransactionId) return label.inserted.xid;
  Relation table = relation_open(label.table, NoLock);
  const TransactionId xmin = pg::Entry([&] { return InserterOf(table, label.id, label.inserted); });
  relation_close(table, NoLock);
  return xmin;
}

// Scans do not look at the marks of the rows that they return.
RowLabel WithPresentMark(RowLabel label) {
  Relation table = relation_open(label.table, NoLock);
  pg::Entry([&] {
    const RowMark mark = MarkOf(table, label.id);
    if (mark.deletion.stamp.IsSet()) label.deleted = mark.deletion.stamp;
    if (!mark.locks.empty()) label.locker = mark.locks.back().xid;
  });
  relation_close(table, NoLock);
  return label;
}

bool IsOnlyLocked(const RowLabel& label) {
  return TransactionIdIsValid(label.locker) && !label.deleted.IsSet();
}

TransactionId XmaxOf(const RowLabel& label) {
  return IsOnlyLocked(label) ? label.locker : label.deleted.OriginalXid();
}

// A heap tuple has one command id, which a delete overwrites.
CommandId CommandOf(const RowLabel& label) {
  return (label.deleted.IsSet() ? label.deleted : label.inserted).OriginalCid();
}

Datum SystemColumnOf(TupleTableSlot* slot, int attribute, bool* is_null) {
  const RowLabel& label = LabelOfSlot(slot);
  *is_null = false;
  switch (attribute) {
    case MinTransactionIdAttributeNumber:
      return TransactionIdGetDatum(XminOf(label));
    case MinCommandIdAttributeNumber:
      return CommandIdGetDatum(label.inserted.OriginalCid());
    case MaxTransactionIdAttributeNumber:
      return TransactionIdGetDatum(XmaxOf(WithPresentMark(label)));
    default:
      return CommandIdGetDatum(CommandOf(WithPresentMark(label)));
  }
}

bool IsOwnRow(TupleTableSlot* slot) {
  return TransactionIdIsCurrentTransactionId(XminOf(LabelOfSlot(slot)));
}

void MaterializeRowSlot(TupleTableSlot* slot) {
  slot_getallattrs(slot);
  TTSOpsVirtual.materialize(slot);
}

void CopyIntoRowSlot(TupleTableSlot* target, TupleTableSlot* source) {
  ClearRowSlot(target);
  TTSOpsVirtual.copyslot(target, source);
  if (source->tts_ops != target->tts_ops) return;
  target->tts_tid = source->tts_tid;
  target->tts_tableOid = source->tts_tableOid;
  AsRowSlot(target).label = AsRowSlot(source).label;
}

// Triggers read system columns from the tuple, where heap_form_tuple has left its length and type.
void WriteTupleHeader(const RowLabel& label, HeapTuple tuple) {
  HeapTupleHeader header = tuple->t_data;
  HeapTupleHeaderSetXmin(header, XminOf(label));
  HeapTupleHeaderSetXmax(header, XmaxOf(label));
  HeapTupleHeaderSetCmin(header, CommandOf(label));
  header->t_ctid = tuple->t_self;
  if (label.inserted.xid == FrozenTransactionId) header->t_infomask |= HEAP_XMIN_FROZEN;
  if (IsOnlyLocked(label)) header->t_infomask |= HEAP_XMAX_LOCK_ONLY;
  if (!TransactionIdIsValid(XmaxOf(label))) header->t_infomask |= HEAP_XMAX_INVALID;
}

HeapTuple CopyRowAsHeapTuple(TupleTableSlot* slot) {
  slot_getallattrs(slot);
  HeapTuple tuple = TTSOpsVirtual.copy_heap_tuple(slot);
  tuple->t_self = slot->tts_tid;
  tuple->t_tableOid = slot->tts_tableOid;
  if (AsRowSlot(slot).label.inserted.IsSet()) WriteTupleHeader(AsRowSlot(slot).label, tuple);
  return tuple;
}

TupleTableSlotOps MakeRowSlotOperations() {
  TupleTableSlotOps operations = TTSOpsVirtual;
  operations.base_slot_size = sizeof(RowSlot);
  operations.release = ReleaseRowSlot;
  operations.clear = ClearRowSlot;
  operations.getsomeattrs = DecodeSlotValues;
  operations.getsysattr = SystemColumnOf;
  operations.materialize = MaterializeRowSlot;
  operations.copyslot = CopyIntoRowSlot;
  operations.copy_heap_tuple = CopyRowAsHeapTuple;
  operations.copy_minimal_tuple = [](TupleTableSlot* slot, auto... extra) {
    slot_getallattrs(slot);
    return TTSOpsVirtual.copy_minimal_tuple(slot, extra...);
  };
  pg::SetOwnTupleTest(operations, IsOwnRow);
  return operations;
}

const TupleTableSlotOps row_slot_operations = MakeRowSlotOperations();

void StoreInRowSlot(const RowValues& values, TupleTableSlot* slot) {
  RowSlot& self = AsRowSlot(slot);
  if (self.values_context == nullptr) {
    self.values_context =
        AllocSetContextCreate(slot->tts_mcxt, "columnar row", ALLOCSET_DEFAULT_SIZES);
  }
  if (values.block) {
    self.block = new (MemoryContextAlloc(self.values_context, sizeof values.block))
        std::shared_ptr<BlockValues>(values.block);
    self.row = values.row;
    self.on_reset.arg = &self;
    self.on_reset.func = [](void* owner) {
      std::destroy_at(std::exchange(static_cast<RowSlot*>(owner)->block, nullptr));
    };
    MemoryContextRegisterResetCallback(self.values_context, &self.on_reset);
  } else {
    MemoryContext caller = MemoryContextSwitchTo(self.values_context);
    slot->tts_nvalid = static_cast<AttrNumber>(DecodeRecord(values.record, slot));
    MemoryContextSwitchTo(caller);
  }
  slot->tts_flags &= ~TTS_FLAG_EMPTY;
}

void StoreInOtherSlot(const RowValues& values, TupleTableSlot* slot) {
  TupleTableSlot* own = MakeSingleTupleTableSlot(slot->tts_tupleDescriptor, &row_slot_operations);
  StoreInRowSlot(values, own);
  ExecCopySlot(slot, own);
  ExecDropSingleTupleTableSlot(own);
}

}  // namespace

const TupleTableSlotOps* RowSlotOperations() { return &row_slot_operations; }

void StoreRow(Relation table, const RowVersion& version, const RowValues& values,
              TupleTableSlot* slot) {
  pg::Call([&] {
    ExecClearTuple(slot);
    if (slot->tts_ops == &row_slot_operations) {
      StoreInRowSlot(values, slot);
    } else {
      StoreInOtherSlot(values, slot);
    }
  });
  LabelSlot(table, version, slot);
}

void LabelSlot(Relation table, const RowVersion& version, TupleTableSlot* slot) {
  slot->tts_tableOid = RelationGetRelid(table);
  slot->tts_tid = TidOf(version.id);
  if (slot->tts_ops != &row_slot_operations) return;
  AsRowSlot(slot).label = {RelationGetRelid(table), version.id, version.inserted, version.deleted,
                           InvalidTransactionId};
}

void LabelSlotAsLocked(TupleTableSlot* slot) {
  if (slot->tts_ops != &row_slot_operations) return;
  RowLabel& label = AsRowSlot(slot).label;
  label.locker = GetCurrentTransactionIdIfAny();
  if (IsAborted(label.deleted)) label.deleted = {};
}

}  // namespace columnar
