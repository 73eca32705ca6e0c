#include "worker/size_cap.h"

#include <cmath>
#include <numeric>

#include "index/part_store.h"
#include "storage/blob_store.h"
#include "table/upkeep/tid_index_use.h"
#include "table/upkeep/window_census.h"
#include "table/write/segment_builder.h"
#include "worker/compaction_policy.h"

namespace columnar {
namespace {

double BytesOfPages(uint64_t blob_bytes) {
  return std::ceil(static_cast<double>(blob_bytes) / kBlobPayloadBytes) * BLCKSZ;
}

// What each segment takes, with its share of the indexes. The tail is about to be compressed,
// replaced segments to be freed, and wasteful ones to be rewritten to a size that nobody knows yet.
// Counting those would drop rows for nothing.
std::vector<double> MeasureSegments(Relation table, Snapshot snapshot,
                                    const TableSummary& summary) {
  const TidIndexUse tid_indexes(table, snapshot, summary.LiveRows());
  const std::vector<IndexedColumn> columns =
      IndexedColumnsOf(table, IndexState::kValid, AccessShareLock);
  std::vector<double> sizes;
  for (const TableSummary::Segment& segment : summary.segments) {
    pg::CheckForInterrupts();
    const SegmentEntry& entry = segment.entry;
    double& bytes = sizes.emplace_back(tid_indexes.BytesOf(entry.rows - segment.deleted_rows));
    if (IsWasteful(segment)) continue;
    bytes += BytesOfPages(entry.stored_bytes);
    for (const IndexedColumn& column : columns) {
      const IndexHandle index(column.index);
      bytes += BytesOfPages(BlobSize(index.get(), PartBlobId(column, entry.id)).value_or(0));
    }
  }
  return sizes;
}

double ExcessOver(int64_t limit, const std::vector<double>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), -static_cast<double>(limit));
}

// Where a table's bytes lie in time. A segment with several windows is read only where the answer
// depends on its rows.
class BytesInTime {
 public:
  BytesInTime(const TableReader& reader, const TimeWindows& windows)
      : reader_(reader), windows_(windows) {}

  void Add(SegmentEntry segment, double bytes) {
    if (segment.time_column != windows_.column()) {
      DescribeTimes(reader_.table(), windows_, *reader_.Open(segment), segment);
    }
    ClosedRange span = windows_.NumbersOf(segment).value_or(
        ClosedRange{TimeWindows::kTimeless, TimeWindows::kTimeless});
    if (segment.Has(SegmentEntry::kHasTimelessRows)) span.last = TimeWindows::kTimeless;
    parts_.push_back({span, bytes, segments_.size()});
    segments_.push_back(segment);
  }

  // The last window up to `limit` that has a row, if only in the tail.
  std::optional<int64_t> NewestUpTo(int64_t limit) {
    std::optional<int64_t> newest;
    const auto note = [&](int64_t window, uint32_t rows) {
      if (rows > 0 && window <= limit) newest = std::max(newest, std::optional(window));
    };
    CountTailRowsByWindow(reader_, windows_, note);
    std::ranges::sort(parts_, std::greater(), [](const Part& part) { return part.span.last; });
    for (const Part& part : parts_) {
      if (part.span.first > limit || std::min(part.span.last, limit) <= newest) continue;
      CountRowsByWindow(reader_, segments_[part.segment], windows_, note);
    }
    return newest;
  }

  // How far the bytes after `window`, timeless rows' included, exceed `allowed`.
  double ExcessAfter(int64_t window, double allowed) {
    const auto excess = [&] {
      double bytes = -allowed;
      for (const Part& part : parts_) bytes += part.span.last > window ? part.bytes : 0;
      return std::max(bytes, 0.0);
    };
    if (excess() > 0) DivideAround({window, window + 1});
    return excess();
  }

  // The first window by the end of which there are `bytes`, but none after `limit`.
  int64_t WindowReaching(double bytes, int64_t limit) {
    const auto reached_by = [&](int64_t ClosedRange::*end) {
      std::ranges::sort(parts_, {}, [&](const Part& part) { return part.span.*end; });
      double sum = 0;
      for (const Part& part : parts_) {
        sum += part.bytes;
        if (sum >= bytes) return std::min(part.span.*end, limit);
      }
      return limit;
    };
    DivideAround({reached_by(&ClosedRange::first), reached_by(&ClosedRange::last)});
    return reached_by(&ClosedRange::last);
  }

 private:
  // A segment, or its share of one window.
  struct Part {
    ClosedRange span;
    double bytes = 0;
    size_t segment = 0;
  };

  // Afterwards no part reaches over a border between two of these windows.
  void DivideAround(ClosedRange windows) {
    for (const Part& part : std::exchange(parts_, {})) {
      if (std::max(part.span.first, windows.first) >= std::min(part.span.last, windows.last)) {
        parts_.push_back(part);
        continue;
      }
      for (const auto& [window, share] :
           SharesOfWindows(reader_, segments_[part.segment], windows_)) {
        parts_.push_back({{window, window}, share * part.bytes, part.segment});
      }
    }
  }

  const TableReader& reader_;
  const TimeWindows& windows_;
  std::vector<SegmentEntry> segments_;
  std::vector<Part> parts_;
};

}  // namespace

bool ExceedsRetentionSize(Relation table, Snapshot snapshot, const TableSummary& summary) {
  const std::optional<int64_t> limit = OptionsOf(table).retention_bytes;
  return limit && ExcessOver(*limit, MeasureSegments(table, snapshot, summary)) > 0;
}

std::optional<int64_t> CutoffOfSize(Relation table, Snapshot snapshot, int64_t now) {
  const TableOptions options = OptionsOf(table);
  if (!options.retention_bytes || options.time_column == InvalidAttrNumber) return std::nullopt;
  const TableSummary summary = Summarize(table, snapshot);
  const std::vector<double> sizes = MeasureSegments(table, snapshot, summary);
  double excess = ExcessOver(*options.retention_bytes, sizes);
  if (excess <= 0) return std::nullopt;

  const TimeWindows windows(table, options);
  const TableReader reader(table, snapshot, TableReader::Purpose::kUpkeep);
  BytesInTime bytes(reader, windows);
  for (size_t i = 0; i < sizes.size(); ++i) bytes.Add(summary.segments[i].entry, sizes[i]);

  // A row from the future must not make the newest window look old.
  std::optional<int64_t> newest = bytes.NewestUpTo(windows.NumberOf(now));
  if (!newest) newest = bytes.NewestUpTo(TimeWindows::kTimeless - 1);
  if (!newest) return std::nullopt;
  // Rows with no time or a later one cannot go. They must not push out all the others.
  excess -= bytes.ExcessAfter(*newest, static_cast<double>(*options.retention_bytes) / 2);
  if (excess <= 0) return std::nullopt;
  return windows.Bounds(bytes.WindowReaching(excess, *newest - 1)).end;
}

}  // namespace columnar
