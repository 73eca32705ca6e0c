#include "table/write/write_buffers.h"

#include <algorithm>
#include <map>

#include "storage/metapage.h"
#include "storage/visibility.h"
#include "table/read/row_slot.h"
#include "table/replication/change_log.h"
#include "table/table_indexes.h"
#include "table/write/commit_mode.h"
#include "table/write/load.h"

namespace columnar {
namespace {

// Ids are reserved ahead in proportion to those used, so that small statements leave no gaps.
constexpr uint64_t kIdsUsedPerIdAhead = 4;
constexpr uint64_t kMaxIdsAhead = 8192;

struct WriteBuffer {
  Load load;
  Stamp command;
  SubTransactionId subtransaction = InvalidSubTransactionId;
  bool writes_through = false;
  bool is_indexed_later = false;
  bool is_being_written = false;
  IdRange reserved = {};
  uint64_t ids_used = 0;
  size_t counted_bytes = 0;
};

std::map<Oid, WriteBuffer> write_buffers;
size_t buffered_bytes = 0;
bool buffers_are_closed = false;

void Recount(WriteBuffer& buffer) {
  buffered_bytes -= buffer.counted_bytes;
  buffer.counted_bytes = buffer.load.bytes();
  buffered_bytes += buffer.counted_bytes;
}

void WriteOut(Relation table, WriteBuffer& buffer, bool more_follows = false,
              uint32_t speculative_token = 0) {
  // An index expression could read the table.
  if (buffer.is_being_written) return;
  buffer.is_being_written = true;
  try {
    buffer.load.Write(table, more_follows, speculative_token);
  } catch (...) {
    buffer.is_being_written = false;
    throw;
  }
  buffer.is_being_written = false;
  Recount(buffer);
  if (more_follows && IsLoadMemoryFair()) return;
  if (more_follows) buffer.load.FreeMemory();
  ReleaseLoadMemory(buffered_bytes);
}

void WriteOutByOid(Oid oid, WriteBuffer& buffer) {
  if (buffer.load.empty()) return;
  Relation table = pg::Call([&] { return relation_open(oid, NoLock); });
  WriteOut(table, buffer);
  pg::Call([&] { relation_close(table, NoLock); });
}

template <typename Filter>
void FlushAndForget(Filter&& wanted) {
  for (auto item = write_buffers.begin(); item != write_buffers.end();) {
    if (item->second.is_being_written || !wanted(item->second)) {
      ++item;
      continue;
    }
    WriteOutByOid(item->first, item->second);
    buffered_bytes -= item->second.counted_bytes;
    item = write_buffers.erase(item);
    ReleaseLoadMemory(buffered_bytes);
  }
}

WriteBuffer* FindWriteBuffer(Relation table) {
  const auto found = write_buffers.find(RelationGetRelid(table));
  return found == write_buffers.end() ? nullptr : &found->second;
}

WriteBuffer MakeWriteBuffer(Relation table, Stamp command, Stamp stored, bool is_indexed_later) {
  const TableOptions::GroupCommit mode = OptionsOf(table).group_commit_mode;
  if (mode == TableOptions::GroupCommit::kAsync) NoteAsynchronousTable(RelationGetRelid(table));
  // Another backend's uniqueness check must find each row as soon as it has an index entry.
  const bool writes_through = !is_indexed_later && HasTidIndex(table);
  const Load::Target target = writes_through                            ? Load::Target::kTail
                              : mode == TableOptions::GroupCommit::kOff ? Load::Target::kSegments
                                                                        : Load::Target::kBySize;
  return {Load(stored, target), command, GetCurrentSubTransactionId(), writes_through,
          is_indexed_later};
}

WriteBuffer& WriteBufferFor(Relation table, const Insertion& insertion) {
  const Stamp command = {pg::Call([] { return GetCurrentTransactionId(); }), insertion.cid};
  const Stamp stored = insertion.is_frozen ? command.Frozen() : command;
  if (WriteBuffer* buffer = FindWriteBuffer(table)) {
    if (buffer->is_being_written) {
      throw Error(ERRCODE_OBJECT_IN_USE,
                  Format("cannot insert into table \"%s\" while its rows are being indexed",
                         RelationGetRelationName(table)));
    }
    const bool is_same = buffer->command == command && buffer->load.stamp() == stored &&
                         buffer->is_indexed_later == insertion.is_indexed_later;
    if (!is_same || buffer->load.IsHalfWritten()) WriteOut(table, *buffer);
    if (is_same) return *buffer;
  }
  return write_buffers
      .insert_or_assign(RelationGetRelid(table),
                        MakeWriteBuffer(table, command, stored, insertion.is_indexed_later))
      .first->second;
}

// Returns how many of `wanted` ids are now at the front of the reserved range.
size_t ReserveIdsFor(Relation table, WriteBuffer& buffer, size_t wanted) {
  if (buffer.reserved.begin == buffer.reserved.end) {
    const uint64_t count =
        std::max<uint64_t>(wanted, std::min(buffer.ids_used / kIdsUsedPerIdAhead, kMaxIdsAhead));
    const RowId first = ReserveRowIds(table, count);
    buffer.reserved = {first, first + count};
  }
  return std::min<uint64_t>(wanted, buffer.reserved.end - buffer.reserved.begin);
}

void KeepWithinBudget(Relation table, WriteBuffer& current) {
  while (!ClaimLoadMemory(buffered_bytes) || !IsLoadMemoryFair()) {
    auto& [oid, largest] = *std::max_element(
        write_buffers.begin(), write_buffers.end(),
        [](auto& a, auto& b) { return a.second.counted_bytes < b.second.counted_bytes; });
    if (largest.is_being_written || largest.load.empty()) return;
    if (&largest == &current) {
      WriteOut(table, current, write_buffers.size() == 1);
    } else {
      WriteOutByOid(oid, largest);
    }
  }
}

void WriteIfDue(Relation table, WriteBuffer& buffer, uint32_t speculative_token) {
  if (buffer.writes_through || buffers_are_closed) {
    return WriteOut(table, buffer, false, speculative_token);
  }
  Recount(buffer);
  KeepWithinBudget(table, buffer);
}

}  // namespace

void InsertRows(Relation table, std::span<TupleTableSlot*> rows, const Insertion& insertion) {
  WriteBuffer& buffer = WriteBufferFor(table, insertion);
  while (!rows.empty()) {
    const auto taken = rows.first(ReserveIdsFor(table, buffer, rows.size()));
    buffer.load.Add(table, taken, buffer.reserved.begin);
    for (TupleTableSlot* row : taken) {
      LabelSlot(table, {buffer.reserved.begin++, buffer.command, {}}, row);
    }
    buffer.ids_used += taken.size();
    rows = rows.subspan(taken.size());
  }
  WriteIfDue(table, buffer, insertion.speculative_token);
}

bool InsertColumns(Relation table, RowBatch& rows, uint32_t count, const Insertion& insertion) {
  WriteBuffer& buffer = WriteBufferFor(table, insertion);
  rows.ids.resize(count);
  for (std::span<RowId> ids = rows.ids; !ids.empty();) {
    const size_t taken = ReserveIdsFor(table, buffer, ids.size());
    for (RowId& id : ids.first(taken)) id = buffer.reserved.begin++;
    ids = ids.subspan(taken);
  }
  buffer.ids_used += count;
  buffer.load.Add(table, rows);
  PublishInserts(table, rows);
  pg::Call([&] { pgstat_count_heap_insert(table, count); });
  WriteIfDue(table, buffer, 0);
  return buffer.load.empty();
}

RowId NextRowIdFor(Relation table, CommandId cid) {
  WriteBuffer& buffer = WriteBufferFor(table, {cid});
  ReserveIdsFor(table, buffer, 1);
  return buffer.reserved.begin;
}

void WriteBufferedRows(Relation table) {
  if (WriteBuffer* buffer = FindWriteBuffer(table)) WriteOut(table, *buffer, true);
}

void FlushTable(Relation table) {
  if (WriteBuffer* buffer = FindWriteBuffer(table)) {
    FlushAndForget([&](const WriteBuffer& other) { return &other == buffer; });
  }
}

void FlushForReading(Relation table, Snapshot snapshot) {
  WriteBuffer* buffer = FindWriteBuffer(table);
  if (buffer != nullptr && (!IsMVCCSnapshot(snapshot) || Sees(snapshot, buffer->load.stamp()))) {
    WriteOut(table, *buffer);
  }
}

bool FlushRow(Relation table, RowId id) {
  WriteBuffer* buffer = FindWriteBuffer(table);
  if (buffer == nullptr || !buffer->load.MayHold(id)) return false;
  WriteOut(table, *buffer);
  return true;
}

void FlushCommand(CommandId cid) {
  FlushAndForget([cid](const WriteBuffer& buffer) { return buffer.command.cid == cid; });
}

[[gnu::hot]] void FlushAllTables() {
  FlushAndForget([](const WriteBuffer&) { return true; });
}

[[gnu::hot]] void CloseWriteBuffers() {
  buffers_are_closed = true;
  FlushAllTables();
}

void DiscardSubtransactionWrites(SubTransactionId aborted) {
  std::erase_if(write_buffers, [&](const auto& item) {
    if (item.second.subtransaction < aborted) return false;
    buffered_bytes -= item.second.counted_bytes;
    return true;
  });
  ReleaseLoadMemory(buffered_bytes);
}

[[gnu::hot]] void ResetWriteBuffers() {
  write_buffers.clear();
  buffered_bytes = 0;
  ReleaseLoadMemory(0);
  buffers_are_closed = false;
}

}  // namespace columnar
