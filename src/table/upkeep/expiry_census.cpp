#include "table/upkeep/expiry_census.h"

#include "table/upkeep/window_census.h"
#include "table/write/segment_builder.h"

namespace columnar {

ExpiryCensus::ExpiryCensus(Relation table, Snapshot snapshot, const TimeWindows& windows,
                           int64_t first_kept)
    : reader_(table, snapshot, TableReader::Purpose::kUpkeep),
      windows_(windows),
      first_kept_(first_kept) {
  for (const SegmentEntry& segment : reader_.segments()) CountSegment(segment);
  CountTail();
  JoinStretches();
}

void ExpiryCensus::CountSegment(SegmentEntry segment) {
  pg::CheckForInterrupts();
  if (segment.time_column != windows_.column()) {
    DescribeTimes(reader_.table(), windows_, *reader_.Open(segment), segment);
  }
  const std::optional<ClosedRange> numbers = windows_.NumbersOf(segment);
  if (!numbers || numbers->first >= first_kept_) return;
  const bool is_mixed = numbers->last >= first_kept_ || segment.Has(SegmentEntry::kHasTimelessRows);
  if (is_mixed) {
    mixed_segments_.push_back(segment);
  } else {
    stretches_.push_back({*numbers, {segment}});
  }
  const double bytes_per_row = static_cast<double>(segment.stored_bytes) / segment.rows;
  CountRowsByWindow(reader_, segment, windows_, [&](int64_t number, uint32_t rows) {
    if (number >= first_kept_) return;
    Window& window = expired_[number];
    window.rows += rows;
    window.bytes += bytes_per_row * (windows_.NumberOf(segment) ? segment.rows : rows);
    if (is_mixed) with_rows_elsewhere_.insert(number);
  });
}

void ExpiryCensus::CountTail() {
  CountTailRowsByWindow(reader_, windows_, [&](int64_t number, uint32_t rows) {
    if (number >= first_kept_) return;
    expired_[number].rows += rows;
    with_rows_elsewhere_.insert(number);
    has_rows_in_tail_ = true;
  });
}

void ExpiryCensus::JoinStretches() {
  for (const int64_t number : with_rows_elsewhere_) {
    stretches_.push_back({{number, number}, {}, true});
  }
  std::ranges::sort(stretches_, {}, [](const Stretch& stretch) { return stretch.windows.first; });
  std::vector<Stretch> joined;
  for (Stretch& stretch : stretches_) {
    if (joined.empty() || !joined.back().windows.Overlaps(stretch.windows)) {
      joined.push_back(std::move(stretch));
      continue;
    }
    Stretch& last = joined.back();
    last.windows.last = std::max(last.windows.last, stretch.windows.last);
    last.segments.insert(last.segments.end(), stretch.segments.begin(), stretch.segments.end());
    last.has_rows_elsewhere |= stretch.has_rows_elsewhere;
  }
  stretches_.swap(joined);
}

}  // namespace columnar
