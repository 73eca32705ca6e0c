#include "table/replication/change_log.h"

#include "pg/compat_storage.h"
#include "pg/memory.h"
#include "table/replication/change_record.h"
#include "table/row_comparison.h"
#include "table/write/row_datums.h"

namespace columnar {
namespace {

// Inserts share a record up to this size.
constexpr size_t kSharedRecordBytes = size_t{256} << 10;
// Recovery could not read a record of a gigabyte.
constexpr size_t kMaxChangeBytes = size_t{1000} << 20;

PublicationActions PublishedActionsOf(Relation table) {
  // What fills a rewritten table is no change.
  if (!XLogLogicalInfoActive() || OidIsValid(table->rd_rel->relrewrite)) return {};
  return pg::Call([&] {
    if (!RelationIsLogicallyLogged(table)) return PublicationActions{};
    // Publishing a table does not wait for its writers. The subscriber's first copy does wait for
    // those that have an xid, so any other must learn of it once it has one.
    GetCurrentTransactionId();
    AcceptInvalidationMessages();
    PublicationDesc publications;
    RelationBuildPublicationDesc(table, &publications);
    return publications.pubactions;
  });
}

// Its methods jump, and allocate in the current memory context.
class ChangeRecordWriter {
 public:
  ChangeRecordWriter(Relation table, ChangeKind kind) : table_(table), kind_(kind) {}

  void AddRow(Datum* values, bool* nulls) {
    HeapTuple tuple = heap_form_tuple(RelationGetDescr(table_), values, nulls);
    if (HeapTupleHasExternal(tuple)) tuple = toast_flatten_tuple(tuple, RelationGetDescr(table_));
    AddBytes({reinterpret_cast<const char*>(tuple->t_data), tuple->t_len});
  }

  void AddRow(TupleTableSlot* row) {
    slot_getallattrs(row);
    AddRow(row->tts_values, row->tts_isnull);
  }

  // As heap does: all columns under REPLICA IDENTITY FULL, and otherwise those of the key, unless
  // `new_row` has the same.
  void AddIdentity(const StoredRow& stored, TupleTableSlot* new_row) {
    const bool is_full = table_->rd_rel->relreplident == REPLICA_IDENTITY_FULL;
    const Bitmapset* key =
        is_full ? nullptr : RelationGetIndexAttrBitmap(table_, INDEX_ATTR_BITMAP_IDENTITY_KEY);
    if (!is_full && key == nullptr) return AddBytes({});
    TupleTableSlot* row = table_slot_create(table_, nullptr);
    stored.Store(table_, row);
    if (is_full) {
      AddRow(row);
    } else if (new_row != nullptr && HaveSameValues(row, new_row, key)) {
      AddBytes({});
    } else {
      AddKey(row, key);
    }
    ExecDropSingleTupleTableSlot(row);
  }

  bool IsFull() const { return tuples_.size() >= kSharedRecordBytes; }

  void Write() {
    pg::FileLocator file = pg::LocatorOf(table_);
    XLogBeginInsert();
    XLogRegisterData(reinterpret_cast<char*>(&file), sizeof file);
    XLogRegisterData(tuples_.data(), static_cast<int>(tuples_.size()));
    XLogSetRecordFlags(XLOG_INCLUDE_ORIGIN);
    XLogInsert(kChangeResourceManager, static_cast<uint8>(kind_));
    tuples_.clear();
  }

 private:
  void AddKey(TupleTableSlot* row, const Bitmapset* key) {
    const int count = RelationGetNumberOfAttributes(table_);
    auto* values = static_cast<Datum*>(palloc0(count * sizeof(Datum)));
    auto* nulls = static_cast<bool*>(palloc(count * sizeof(bool)));
    for (int i = 0; i < count; ++i) {
      nulls[i] = true;
      if (bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber, key)) {
        values[i] = slot_getattr(row, i + 1, &nulls[i]);
      }
    }
    AddRow(values, nulls);
  }

  void AddBytes(std::string_view tuple) {
    if (tuples_.size() + tuple.size() > kMaxChangeBytes) {
      ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
              errmsg("row of table \"%s\" is too large to be published",
                     RelationGetRelationName(table_)));
    }
    const auto size = static_cast<uint32_t>(tuple.size());
    tuples_.append(reinterpret_cast<const char*>(&size), sizeof size);
    tuples_.append(tuple.data(), tuple.size());
  }

  Relation table_;
  ChangeKind kind_;
  Buffer<char> tuples_;
};

// `add` is given the writer and the number of a change, and may jump.
template <typename Add>
void WriteChanges(Relation table, ChangeKind kind, size_t count, Add&& add) {
  pg::ScratchContext scratch;
  ChangeRecordWriter writer(table, kind);
  for (size_t first = 0; first < count;) {
    first = pg::Call([&] {
      CHECK_FOR_INTERRUPTS();
      size_t next = first;
      while (next < count && !writer.IsFull()) add(writer, next++);
      writer.Write();
      return next;
    });
    scratch.Reset();
  }
}

}  // namespace

void PublishInserts(Relation table, std::span<TupleTableSlot*> rows) {
  if (!PublishedActionsOf(table).pubinsert) return;
  WriteChanges(table, ChangeKind::kInsert, rows.size(),
               [&](ChangeRecordWriter& writer, size_t row) { writer.AddRow(rows[row]); });
}

void PublishInserts(Relation table, const RowBatch& rows) {
  if (!PublishedActionsOf(table).pubinsert) return;
  const std::vector<ColumnType> types = ColumnTypesOf(RelationGetDescr(table));
  Buffer<Datum> values(types.size());
  Buffer<bool> nulls(types.size());
  WriteChanges(table, ChangeKind::kInsert, rows.rows(),
               [&](ChangeRecordWriter& writer, size_t row) {
                 RowToDatums(rows.columns, types, row, values.data(), nulls.data());
                 writer.AddRow(values.data(), nulls.data());
               });
}

void PublishUpdate(Relation table, const StoredRow& old_row, TupleTableSlot* new_row) {
  if (!PublishedActionsOf(table).pubupdate) return;
  WriteChanges(table, ChangeKind::kUpdate, 1, [&](ChangeRecordWriter& writer, size_t) {
    writer.AddIdentity(old_row, new_row);
    writer.AddRow(new_row);
  });
}

void PublishDelete(Relation table, const StoredRow& old_row) {
  if (!PublishedActionsOf(table).pubdelete) return;
  WriteChanges(table, ChangeKind::kDelete, 1,
               [&](ChangeRecordWriter& writer, size_t) { writer.AddIdentity(old_row, nullptr); });
}

}  // namespace columnar
