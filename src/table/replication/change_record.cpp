// This code has no object with a destructor, and calls PostgreSQL directly.

#include "table/replication/change_record.h"

#include "pg/compat_decoding.h"

namespace columnar {
namespace {

ChangeKind KindOfChange(uint8 info) { return static_cast<ChangeKind>(info & XLR_RMGR_INFO_MASK); }

std::string_view TakeFromChange(std::string_view& rest, size_t size) {
  if (size > rest.size()) elog(ERROR, "a change record of a columnar table is too short");
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

template <typename T>
T TakeFromChange(std::string_view& rest) {
  T value;
  std::memcpy(&value, TakeFromChange(rest, sizeof value).data(), sizeof value);
  return value;
}

auto* TakeChangeTuple(ReorderBuffer* buffer, std::string_view& rest) {
  const std::string_view bytes = TakeFromChange(rest, TakeFromChange<uint32_t>(rest));
  return bytes.size() < SizeofHeapTupleHeader ? nullptr : pg::NewChangeTuple(buffer, bytes);
}

void DecodeChanges(LogicalDecodingContext* context, XLogRecordBuffer* buffer) {
  XLogReaderState* record = buffer->record;
  const TransactionId xid = XLogRecGetXid(record);
  const RepOriginId origin = XLogRecGetOrigin(record);
  ReorderBufferProcessXid(context->reorder, xid, buffer->origptr);
  if (!SnapBuildProcessChange(context->snapshot_builder, xid, buffer->origptr) ||
      context->fast_forward) {
    return;
  }
  std::string_view rest(XLogRecGetData(record), XLogRecGetDataLen(record));
  const auto file = TakeFromChange<pg::FileLocator>(rest);
  if (pg::DatabaseOf(file) != context->slot->data.database ||
      (context->callbacks.filter_by_origin_cb != nullptr &&
       filter_by_origin_cb_wrapper(context, origin))) {
    return;
  }
  const ChangeKind kind = KindOfChange(XLogRecGetInfo(record));
  while (!rest.empty()) {
    ReorderBufferChange* change = pg::NewChange(context->reorder, file);
    change->action = kind == ChangeKind::kInsert   ? REORDER_BUFFER_CHANGE_INSERT
                     : kind == ChangeKind::kUpdate ? REORDER_BUFFER_CHANGE_UPDATE
                                                   : REORDER_BUFFER_CHANGE_DELETE;
    change->origin_id = origin;
    auto& rows = change->data.tp;
    if (kind != ChangeKind::kInsert) rows.oldtuple = TakeChangeTuple(context->reorder, rest);
    if (kind != ChangeKind::kDelete) rows.newtuple = TakeChangeTuple(context->reorder, rest);
    rows.clear_toast_afterwards = true;
    ReorderBufferQueueChange(context->reorder, xid, buffer->origptr, change, false);
  }
}

const char* NameOfChange(uint8 info) {
  switch (KindOfChange(info)) {
    case ChangeKind::kInsert:
      return "INSERT";
    case ChangeKind::kUpdate:
      return "UPDATE";
    case ChangeKind::kDelete:
      return "DELETE";
  }
  return nullptr;
}

void DescribeChanges(StringInfo out, XLogReaderState* record) {
  appendStringInfo(out, "%u bytes for logical decoding", XLogRecGetDataLen(record));
}

}  // namespace

void InitChangeRecords() {
  static RmgrData manager = {};
  manager.rm_name = "columnar";
  manager.rm_redo = [](XLogReaderState* /*record*/) {};
  manager.rm_desc = DescribeChanges;
  manager.rm_identify = NameOfChange;
  manager.rm_decode = DecodeChanges;
  RegisterCustomRmgr(kChangeResourceManager, &manager);
}

}  // namespace columnar
