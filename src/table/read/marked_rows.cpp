#include "table/read/marked_rows.h"

#include <algorithm>

#include "segment/segment_reader.h"
#include "storage/tail.h"
#include "table/read/segment_cache.h"

namespace columnar {
namespace {

// More ids than this are looked up in several rounds, and the answer is not kept.
constexpr size_t kMaxMarkedIds = size_t{1} << 20;

// Returns whether the cursor may have more.
bool CollectMarkedIds(MarkCursor& cursor, const std::function<bool(const StoredMark&)>& wanted,
                      Buffer<RowId>& ids) {
  ids.clear();
  while (const auto mark = cursor.Next()) {
    if (wanted(*mark)) ids.push_back(mark->id);
    if (ids.size() == kMaxMarkedIds) return true;
  }
  return false;
}

void AddMarkedRows(SegmentReader& segment, const Buffer<RowId>& ids, DeletedRows& rows) {
  Buffer<uint32_t> positions;
  segment.FindRows({ids.data(), ids.size()}, positions);
  for (const uint32_t position : positions) {
    if (position == SegmentReader::kNoPosition) continue;
    rows.bits[position / 64] |= uint64_t{1} << (position % 64);
    ++rows.count;
  }
}

}  // namespace

std::shared_ptr<const DeletedRows> RowsWithMarks(
    Relation table, const SegmentEntry& segment,
    const std::function<bool(const StoredMark&)>& wanted) {
  MarkCursor cursor(table, segment.ids());
  Buffer<RowId> ids;
  bool has_more = CollectMarkedIds(cursor, wanted, ids);
  if (ids.empty()) return nullptr;
  CachedSegment& cached = OpenSegment(table, ReadMetapage(table), segment);
  if (std::ranges::equal(ids, cached.marked_ids)) return cached.marked_rows;

  auto rows = std::make_shared<DeletedRows>();
  rows->bits.assign(segment.rows / 64 + 1, 0);
  AddMarkedRows(*cached.reader, ids, *rows);
  const bool is_kept = !has_more;
  while (has_more) {
    has_more = CollectMarkedIds(cursor, wanted, ids);
    if (!ids.empty()) AddMarkedRows(*cached.reader, ids, *rows);
  }
  if (rows->count == 0) rows.reset();
  if (is_kept) {
    cached.marked_ids = std::move(ids);
    cached.marked_rows = rows;
  }
  return rows;
}

TailDeleters::TailDeleters(Relation table, IdRange range) {
  // The rows may be far apart, with the marks of whole segments between them. So look at the ids
  // first. A row that arrives after this was not deleted before it.
  constexpr RowId kMaxGap = 256;
  std::vector<IdRange> runs;
  TailCursor rows(table, range);
  while (const auto row = rows.Next()) {
    if (runs.empty() || row->id - runs.back().end > kMaxGap) runs.push_back({row->id, row->id});
    runs.back().end = row->id + 1;
  }
  for (const IdRange run : runs) {
    MarkCursor marks(table, run);
    while (const auto mark = marks.Next()) {
      if (mark->deleted().IsSet()) deleters_.emplace_back(mark->id, mark->deleted());
    }
  }
}

Stamp TailDeleters::Of(RowId id) const {
  const auto found = std::partition_point(deleters_.begin(), deleters_.end(),
                                          [id](const auto& deleter) { return deleter.first < id; });
  return found != deleters_.end() && found->first == id ? found->second : Stamp{};
}

}  // namespace columnar
