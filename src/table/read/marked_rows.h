#pragma once

// From marks, which go by row id, to rows.

#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "storage/row_marks.h"
#include "table/table_reader.h"

namespace columnar {

// Finds the rows of segments whose marks `wanted` accepts. It reads each mark once, however the
// segments' id ranges overlap, and only those marks that it needs.
class MarkedRows {
 public:
  using Filter = std::function<bool(const StoredMark&)>;

  // No two of the segments have a row in common.
  MarkedRows(Relation table, const std::vector<SegmentEntry>& segments, Filter wanted);

  // Null if there is none.
  std::shared_ptr<const DeletedRows> In(const SegmentEntry& segment);

 private:
  struct Found {
    uint32_t segment_rows = 0;
    bool is_complete = false;
    std::shared_ptr<DeletedRows> rows;
    // Positions come in no order. Setting many bits at once lets the cache misses overlap.
    Buffer<uint32_t> pending;

    void Add(uint32_t position) {
      pending.push_back(position);
      if (pending.size() == 256) SetPending();
    }
    void SetPending();
  };
  struct ReadRange {
    RowId end = 0;
    // Of the rows that are no longer where they were when they were marked.
    Buffer<RowId> unplaced;
  };

  bool IsWorthProbing(const SegmentEntry& segment);
  void ProbeMarks(const SegmentEntry& segment, Found& found);
  void ReadMarks(IdRange range);
  void ReadNewMarks(IdRange range);
  void PlaceOthers(const SegmentEntry& segment, Found& found);

  Relation table_;
  Filter wanted_;
  std::unordered_map<uint64_t, Found> by_segment_;
  std::map<RowId, ReadRange> read_ranges_;
  size_t sparse_segments_ = 0;
  std::optional<double> estimated_marks_;
};

// Who has deleted the tail's rows in a range. Make it before reading those rows.
class TailDeleters {
 public:
  TailDeleters() = default;
  TailDeleters(Relation table, IdRange range);

  Stamp Of(RowId id) const;

 private:
  std::vector<std::pair<RowId, Stamp>> deleters_;
};

}  // namespace columnar
