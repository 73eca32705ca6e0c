#include "storage/tail.h"

#include <algorithm>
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

RowId LeastPackIdFor(RowId id) { return id - id % kMaxPackRows; }

// The records of the first rows that may share a pack.
void ListPackable(std::span<const TailRow> rows, std::vector<std::string_view>& records) {
  records.clear();
  const TailRow& first = rows.front();
  const size_t most = std::min<size_t>(rows.size(), kMaxPackRows - first.id % kMaxPackRows);
  for (size_t i = 0; i < most && rows[i].id == first.id + i && rows[i].stamps == first.stamps;
       ++i) {
    records.push_back(rows[i].record);
  }
}

void PutShortRows(Tree& tail, std::span<const TailRow> rows) {
  if (rows.size() == 1) {
    char value[TreePage::kMaxValueBytes];
    std::memcpy(value, &rows[0].stamps, sizeof(TailStamps));
    std::memcpy(value + sizeof(TailStamps), rows[0].record.data(), rows[0].record.size());
    return tail.Put({rows[0].id}, {value, sizeof(TailStamps) + rows[0].record.size()});
  }
  std::string values;
  std::vector<TreeEntry> entries;
  std::vector<size_t> starts;
  std::vector<std::string_view> records;
  // After a pack has failed, the next rows are unlikely to do better.
  constexpr size_t kRowsBetweenTries = 8;
  for (size_t next = 0, next_try = 0; next < rows.size();) {
    const TailRow& row = rows[next];
    entries.push_back({{row.id}, {}});
    starts.push_back(values.size());
    values += BytesOfRecord(row.stamps);
    size_t packed = 0;
    if (next >= next_try && next + 1 < rows.size()) {
      ListPackable(rows.subspan(next), records);
      packed = AppendPack(records, kChunkBytes - 1, values);
      if (packed == 0) next_try = next + std::min(records.size(), kRowsBetweenTries);
    }
    if (packed == 0) values += row.record;
    next += std::max<size_t>(packed, 1);
  }
  for (size_t i = entries.size(), end = values.size(); i-- > 0; end = starts[i]) {
    entries[i].value = std::string_view(values).substr(starts[i], end - starts[i]);
  }
  tail.Put(entries);
}

std::string_view RecordIn(std::string_view value) {
  return value.substr(std::min(value.size(), sizeof(TailStamps)));
}

size_t RowsIn(const TreeEntry& first_chunk) {
  const std::string_view record = RecordIn(first_chunk.value);
  return IsPack(record) ? TailPack(record).CountHeld() : 1;
}

// Where the entries for the ids from `id` on begin.
TreeKey FirstTailKeyFor(Relation table, RowId id) {
  if (id == LeastPackIdFor(id)) return {id};
  std::string value;
  const auto key = Tree(table, TreeId::kTail).FindLast({LeastPackIdFor(id)}, {id}, value);
  const bool is_in_pack = key && key->minor == 0 && IsPack(RecordIn(value)) &&
                          id < key->major + TailPack(RecordIn(value)).rows();
  return is_in_pack ? *key : TreeKey{id};
}

// `first_chunk` may be `storage` itself.
std::optional<TailRow> JoinChunks(Relation table, RowId id, std::string_view first_chunk,
                                  std::string& storage) {
  TailRow row = {id, LoadRecord<TailStamps>(first_chunk), RecordIn(first_chunk)};
  if (row.record.size() < kChunkBytes) return row;
  storage = std::string(row.record);
  TreeCursor cursor(Tree(table, TreeId::kTail), {id, 1}, {id + 1});
  while (const auto chunk = cursor.Next()) {
    if (chunk->key.minor * kChunkBytes != storage.size()) break;
    storage += RecordIn(chunk->value);
    row.record = storage;
    if (RecordIn(chunk->value).size() < kChunkBytes) return row;
  }
  return std::nullopt;
}

// Fetches by an index mostly come in the order of ids.
std::string_view RecordInPack(std::string_view bytes, size_t row) {
  static std::string last_bytes;
  static std::string plain;
  static std::vector<std::string_view> records;
  if (bytes != last_bytes) {
    last_bytes.clear();
    TailPack(bytes).Unpack(plain, records);
    last_bytes = bytes;
  }
  return records[row];
}

Tree::Verdict RevisePack(RowId first_id, std::span<char> value, IdRange range,
                         const std::function<bool(RowId, TailStamps&)>& revise) {
  const auto before = LoadRecord<TailStamps>({value.data(), value.size()});
  const std::span<char> bytes = value.subspan(sizeof before);
  const TailPack pack({bytes.data(), bytes.size()});
  std::optional<TailStamps> agreed;
  bool has_lost_rows = false;
  bool has_rows_outside = false;
  bool has_new_stamps = false;
  for (size_t row = 0; row < pack.rows(); ++row) {
    if (!pack.Holds(row)) continue;
    const RowId id = first_id + row;
    TailStamps after = before;
    if (id < range.begin || id >= range.end) {
      has_rows_outside = true;
    } else if (!revise(id, after)) {
      TailPack::Remove(bytes, row);
      has_lost_rows = true;
      continue;
    }
    // Answers differ only if a transaction has ended meanwhile, and then the last one holds.
    agreed = after;
    has_new_stamps |= after != before;
  }
  if (has_rows_outside && has_new_stamps) {
    throw Error(ERRCODE_INTERNAL_ERROR, "only some rows of a pack were given new stamps");
  }
  if (!agreed) return Tree::Verdict::kRemove;
  std::memcpy(value.data(), &*agreed, sizeof before);
  return has_lost_rows || *agreed != before ? Tree::Verdict::kChanged : Tree::Verdict::kKeep;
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
      .Revise(FirstTailKeyFor(table, range.begin), {range.end},
              [&](TreeKey key, std::span<char> value) {
                if (key.minor == 0 && IsPack(RecordIn({value.data(), value.size()}))) {
                  return RevisePack(key.major, value, range, revise);
                }
                const auto before = LoadRecord<TailStamps>({value.data(), value.size()});
                TailStamps after = before;
                if (!revise(key.major, after)) return Tree::Verdict::kRemove;
                if (after == before) return Tree::Verdict::kKeep;
                std::memcpy(value.data(), &after, sizeof after);
                return Tree::Verdict::kChanged;
              });
}

std::optional<TailRow> FindTailRow(Relation table, RowId id, std::string& storage) {
  // Leaves are divided at keys, and no key lies among the ids of a pack.
  const auto key = Tree(table, TreeId::kTail).FindLast({LeastPackIdFor(id)}, {id}, storage);
  if (!key || key->minor != 0) return std::nullopt;
  if (!IsPack(RecordIn(storage))) {
    return key->major == id ? JoinChunks(table, id, storage, storage) : std::nullopt;
  }
  if (!TailPack(RecordIn(storage)).Holds(id - key->major)) return std::nullopt;
  const auto stamps = LoadRecord<TailStamps>(storage);
  storage = RecordInPack(RecordIn(storage), id - key->major);
  return TailRow{id, stamps, storage};
}

RowId TailRangeEnd(Relation table, RowId begin) {
  // That many leaves bound a range's bytes, and the time for which its reader is busy.
  constexpr size_t kLeavesInRange = 16;
  const Tree tail(table, TreeId::kTail);
  const auto first = TreeCursor(tail, {begin}).Next();
  if (!first) return kNoRowId;
  const TreeKey end = tail.KeyAfterLeaves(first->key, kLeavesInRange);
  const RowId most = LeastPackIdFor(first->key.major) + kMaxTailRangeRows;
  if (end == kEndKey) return most;
  return std::min(most, end.minor == 0 ? end.major : end.major + 1);
}

double EstimateTailRows(Relation table) {
  return Tree(table, TreeId::kTail).EstimateEntries([](const TreeEntry& entry) -> size_t {
    const auto stamps = LoadRecord<TailStamps>(entry.value);
    if (entry.key.minor != 0 || !Stands(stamps.inserted) || HasTakenEffect(stamps.moved)) return 0;
    return RowsIn(entry);
  });
}

TailBacklog EstimateTailBacklog(Relation table) {
  const Tree tail(table, TreeId::kTail);
  const auto rows_of = [](const TreeEntry& entry) -> size_t {
    const auto stamps = LoadRecord<TailStamps>(entry.value);
    const bool waits = HasTakenEffect(stamps.inserted) && !Stands(stamps.moved);
    return waits && entry.key.minor == 0 ? RowsIn(entry) : 0;
  };
  const auto bytes_of = [](const TreeEntry& entry) {
    const std::string_view record = RecordIn(entry.value);
    return entry.key.minor == 0 && IsPack(record) ? TailPack(record).plain_bytes() : record.size();
  };
  return {tail.EstimateEntries(rows_of), tail.EstimateEntries(bytes_of)};
}

TailCursor::TailCursor(Relation table, IdRange range)
    : table_(table),
      range_(range),
      cursor_(Tree(table, TreeId::kTail), FirstTailKeyFor(table, range.begin), {range.end}) {}

std::optional<TailRow> TailCursor::Next() {
  for (;;) {
    while (pack_ && next_in_pack_ < pack_->rows()) {
      const size_t row = next_in_pack_++;
      const RowId id = pack_id_ + row;
      if (pack_->Holds(row) && id >= range_.begin && id < range_.end) {
        return TailRow{id, pack_stamps_, pack_records_[row]};
      }
    }
    pack_.reset();
    const auto entry = cursor_.Next();
    if (!entry) return std::nullopt;
    const RowId id = entry->key.major;
    if (entry->key.minor != 0) continue;
    if (IsPack(RecordIn(entry->value))) {
      const TailPack pack(RecordIn(entry->value));
      pack.Unpack(storage_, pack_records_);
      pack_ = pack;
      pack_id_ = id;
      pack_stamps_ = LoadRecord<TailStamps>(entry->value);
      next_in_pack_ = 0;
    } else if (const auto row = JoinChunks(table_, id, entry->value, storage_)) {
      return row;
    }
  }
}

}  // namespace columnar
