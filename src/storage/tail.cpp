#include "storage/tail.h"

#include <vector>

#include "pg/fault_point.h"
#include "storage/visibility.h"

namespace columnar {
namespace {

constexpr size_t kChunkBytes = TreePage::kMaxValueBytes - sizeof(TailStamps);

void PutLongRow(Tree& tail, const TailRow& row) {
  std::string value;
  const auto put_chunk = [&](uint32_t chunk) {
    value = BytesOfRecord(row.stamps);
    value += row.record.substr(chunk * kChunkBytes, kChunkBytes);
    tail.Put({row.id, chunk}, value);
  };
  for (uint32_t chunk = 1; chunk <= row.record.size() / kChunkBytes; ++chunk) {
    pg::CheckForInterrupts();
    put_chunk(chunk);
  }
  // Last, so that whoever finds it finds the rest.
  pg::FaultPoint("tail_chunks_written");
  put_chunk(0);
}

void PutShortRows(Tree& tail, std::span<const TailRow> rows) {
  size_t bytes = 0;
  for (const TailRow& row : rows) bytes += sizeof(TailStamps) + row.record.size();
  std::string values;
  values.reserve(bytes);
  std::vector<TreeEntry> entries;
  entries.reserve(rows.size());
  for (const TailRow& row : rows) {
    const size_t start = values.size();
    values.append(BytesOfRecord(row.stamps)).append(row.record);
    entries.push_back({{row.id}, std::string_view(values).substr(start)});
  }
  tail.Put(entries);
}

// `first_chunk` may be `storage` itself.
TailRow JoinChunks(Relation table, RowId id, std::string_view first_chunk, std::string& storage) {
  TailRow row = {id, LoadRecord<TailStamps>(first_chunk), first_chunk.substr(sizeof(TailStamps))};
  if (row.record.size() < kChunkBytes) return row;
  storage = std::string(row.record);
  TreeCursor cursor(Tree(table, TreeId::kTail), {id, 1}, {id + 1});
  while (const auto chunk = cursor.Next()) storage += chunk->value.substr(sizeof(TailStamps));
  row.record = storage;
  return row;
}

}  // namespace

void PutTailRows(Relation table, std::span<const TailRow> rows) {
  Tree tail(table, TreeId::kTail);
  while (!rows.empty()) {
    size_t count = 0;
    while (count < rows.size() && rows[count].record.size() < kChunkBytes) ++count;
    if (count > 0) {
      PutShortRows(tail, rows.first(count));
    } else {
      PutLongRow(tail, rows[count++]);
    }
    rows = rows.subspan(count);
  }
  pg::FaultPoint("tail_written");
}

void ReviseTail(Relation table, IdRange range,
                const std::function<bool(RowId id, TailStamps& stamps)>& revise) {
  Tree(table, TreeId::kTail)
      .Revise({range.begin}, {range.end}, [&](TreeKey key, std::span<char> value) {
        const auto before = LoadRecord<TailStamps>({value.data(), value.size()});
        TailStamps after = before;
        if (!revise(key.major, after)) return Tree::Verdict::kRemove;
        if (after == before) return Tree::Verdict::kKeep;
        std::memcpy(value.data(), &after, sizeof after);
        return Tree::Verdict::kChanged;
      });
}

std::optional<TailRow> FindTailRow(Relation table, RowId id, std::string& storage) {
  if (!Tree(table, TreeId::kTail).Find({id}, storage)) return std::nullopt;
  return JoinChunks(table, id, storage, storage);
}

RowId TailRangeEnd(Relation table, RowId begin) {
  constexpr size_t kMaxRowsPerLeaf = TreePage::kCapacity / TreePage::SpaceFor(sizeof(TailStamps));
  const TreeKey end =
      Tree(table, TreeId::kTail).KeyAfterLeaves({begin}, kMaxTailRangeRows / kMaxRowsPerLeaf);
  if (end == kEndKey) return kNoRowId;
  return end.minor == 0 ? end.major : end.major + 1;
}

double EstimateTailRows(Relation table) {
  return Tree(table, TreeId::kTail).EstimateEntries([](const TreeEntry& entry) {
    const auto stamps = LoadRecord<TailStamps>(entry.value);
    return entry.key.minor == 0 && Stands(stamps.inserted) && !Stands(stamps.moved);
  });
}

TailCursor::TailCursor(Relation table, IdRange range)
    : table_(table), cursor_(Tree(table, TreeId::kTail), {range.begin}, {range.end}) {}

std::optional<TailRow> TailCursor::Next() {
  while (const auto entry = cursor_.Next()) {
    if (entry->key.minor == 0) return JoinChunks(table_, entry->key.major, entry->value, joined_);
  }
  return std::nullopt;
}

}  // namespace columnar
