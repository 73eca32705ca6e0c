#pragma once

#include <map>
#include <set>
#include <vector>

#include "table/maintenance.h"
#include "table/table_reader.h"

namespace columnar {

// What a snapshot sees of the windows that have expired.
class ExpiryCensus {
 public:
  struct Window {
    uint64_t rows = 0;
    double bytes = 0;
  };

  // Windows that share segments, and so go together.
  struct Stretch {
    ClosedRange windows;
    std::vector<SegmentEntry> segments;  // they have no other rows
    bool has_rows_elsewhere = false;
  };

  ExpiryCensus(Relation table, Snapshot snapshot, const TimeWindows& windows, int64_t first_kept);

  const TableReader& reader() const { return reader_; }
  const std::map<int64_t, Window>& windows() const { return expired_; }
  const std::vector<Stretch>& stretches() const { return stretches_; }
  // Where expired rows lie beside others.
  const std::vector<SegmentEntry>& mixed_segments() const { return mixed_segments_; }
  bool has_rows_in_tail() const { return has_rows_in_tail_; }

 private:
  void CountSegment(SegmentEntry segment);
  void CountTail();
  void JoinStretches();

  TableReader reader_;
  const TimeWindows& windows_;
  int64_t first_kept_;
  std::map<int64_t, Window> expired_;
  std::set<int64_t> with_rows_elsewhere_;
  std::vector<Stretch> stretches_;
  std::vector<SegmentEntry> mixed_segments_;
  bool has_rows_in_tail_ = false;
};

}  // namespace columnar
