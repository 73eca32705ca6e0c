#pragma once

// From marks, which go by row id, to rows.

#include <functional>
#include <memory>
#include <vector>

#include "storage/row_marks.h"
#include "table/table_reader.h"

namespace columnar {

// The rows of a segment whose marks `wanted` accepts, or null if there is none.
std::shared_ptr<const DeletedRows> RowsWithMarks(
    Relation table, const SegmentEntry& segment,
    const std::function<bool(const StoredMark&)>& wanted);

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
