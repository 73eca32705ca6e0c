#include "table/read/marked_rows.h"

#include <algorithm>
#include <numeric>

#include "base/radix_sort.h"
#include "segment/segment_reader.h"
#include "storage/tail.h"
#include "table/read/segment_cache.h"

namespace columnar {
namespace {

bool HasSparseIds(const SegmentEntry& segment) {
  return (segment.max_row_id - segment.min_row_id) / 2 > segment.rows;
}

}  // namespace

void MarkedRows::Found::SetPending() {
  if (pending.empty()) return;
  if (std::ranges::max(pending) >= segment_rows) {
    throw Error(ERRCODE_DATA_CORRUPTED, "a row mark of a columnar table is damaged");
  }
  if (!rows) {
    rows = std::make_shared<DeletedRows>();
    rows->bits.assign(segment_rows / 64 + 1, 0);
  }
  uint32_t added = 0;
  for (const uint32_t position : pending) {
    added += rows->Contains(position) ? 0 : 1;
    rows->bits[position / 64] |= uint64_t{1} << (position % 64);
  }
  rows->count += added;
  pending.clear();
}

MarkedRows::MarkedRows(Relation table, const std::vector<SegmentEntry>& segments, Filter wanted)
    : table_(table), wanted_(std::move(wanted)) {
  for (const SegmentEntry& segment : segments) {
    by_segment_[segment.id].segment_rows = segment.rows;
    sparse_segments_ += HasSparseIds(segment) ? 1 : 0;
  }
}

std::shared_ptr<const DeletedRows> MarkedRows::In(const SegmentEntry& segment) {
  Found& found = by_segment_.at(segment.id);
  if (found.is_complete) return found.rows;
  if (IsWorthProbing(segment)) {
    ProbeMarks(segment, found);
  } else {
    ReadMarks(segment.ids());
    PlaceOthers(segment, found);
  }
  found.SetPending();
  found.is_complete = true;
  return found.rows;
}

// An old snapshot keeps the marks of rows that merges have dropped. There can be any number of
// those between a segment's ids.
bool MarkedRows::IsWorthProbing(const SegmentEntry& segment) {
  constexpr double kMarksReadPerProbe = 2;
  if (!HasSparseIds(segment)) return false;
  if (!estimated_marks_) estimated_marks_ = EstimateDeletedRows(table_);
  return kMarksReadPerProbe * segment.rows * static_cast<double>(sparse_segments_) <
         *estimated_marks_;
}

void MarkedRows::ProbeMarks(const SegmentEntry& segment, Found& found) {
  const std::shared_ptr<SegmentReader> stored = OpenSegment(table_, ReadMetapage(table_), segment);
  Buffer<RowId> ids;
  Buffer<uint32_t> positions;
  for (uint32_t block = 0; block < segment.blocks; ++block) {
    pg::CheckForInterrupts();
    stored->ReadRowIds(block, ids);
    positions.resize(ids.size());
    std::iota(positions.begin(), positions.end(), stored->FirstRow(block));
    if (!std::ranges::is_sorted(ids)) RadixSort(ids, positions);
    MarkCursor marks(table_, {ids[0], ids.back() + 1});
    for (const RowId* id = ids.begin(); id != ids.end();) {
      marks.SkipTo(*id);
      const std::optional<StoredMark> mark = marks.Next();
      if (!mark) break;
      while (id != ids.end() && *id < mark->id) ++id;
      if (id != ids.end() && *id == mark->id && wanted_(*mark)) {
        found.Add(positions[id - ids.begin()]);
      }
    }
  }
}

void MarkedRows::ReadMarks(IdRange range) {
  while (range.begin < range.end) {
    const auto next = read_ranges_.upper_bound(range.begin);
    if (next != read_ranges_.begin() && std::prev(next)->second.end > range.begin) {
      range.begin = std::prev(next)->second.end;
    } else {
      ReadNewMarks(
          {range.begin, next == read_ranges_.end() ? range.end : std::min(next->first, range.end)});
    }
  }
}

void MarkedRows::ReadNewMarks(IdRange range) {
  ReadRange read = {range.end, {}};
  auto found = by_segment_.end();
  MarkCursor marks(table_, range);
  while (const auto mark = marks.Next()) {
    if (!wanted_(*mark)) continue;
    const auto deletion = LoadRecord<RowDeletion>(mark->value);
    if (found == by_segment_.end() || found->first != deletion.segment) {
      found = by_segment_.find(deletion.segment);
    }
    if (found == by_segment_.end()) {
      read.unplaced.push_back(mark->id);
    } else if (!found->second.is_complete) {
      found->second.Add(deletion.position);
    }
  }
  // Joining ranges keeps them few.
  const auto next = read_ranges_.upper_bound(range.begin);
  if (next == read_ranges_.begin() || std::prev(next)->second.end != range.begin) {
    read_ranges_.emplace(range.begin, std::move(read));
  } else {
    std::prev(next)->second.unplaced.append(read.unplaced.data(), read.unplaced.size());
    std::prev(next)->second.end = range.end;
  }
}

void MarkedRows::PlaceOthers(const SegmentEntry& segment, Found& found) {
  Buffer<uint32_t> positions;
  for (auto range = std::prev(read_ranges_.upper_bound(segment.min_row_id));
       range != read_ranges_.end() && range->first <= segment.max_row_id; ++range) {
    const Buffer<RowId>& ids = range->second.unplaced;
    const RowId* first = std::lower_bound(ids.begin(), ids.end(), segment.min_row_id);
    const RowId* last = std::upper_bound(first, ids.end(), segment.max_row_id);
    if (first == last) continue;
    pg::CheckForInterrupts();
    OpenSegment(table_, ReadMetapage(table_), segment)->FindRows({first, last}, positions);
    for (const uint32_t position : positions) {
      if (position != SegmentReader::kNoPosition) found.Add(position);
    }
  }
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
