#pragma once

// The rows of small loads, in a tree by row id. A row is cut into chunks under the keys (id, 0),
// (id, 1) and so on. Each starts with the row's stamps, and only the last is not full.

#include <functional>
#include <span>
#include <string>

#include "storage/stamp.h"
#include "storage/tree.h"

namespace columnar {

struct TailStamps {
  Stamp inserted;
  // The compaction that copied the row into a segment. Until a speculative insert is complete, its
  // cid holds the token.
  Stamp moved;

  uint32_t token() const { return moved.IsSet() ? 0 : moved.cid; }
  bool operator==(const TailStamps&) const = default;
};

struct TailRow {
  RowId id = 0;
  TailStamps stamps;
  std::string_view record;
};

// `rows` are in ascending order. Writing a row again does no harm.
void PutTailRows(Relation table, std::span<const TailRow> rows);

// Lets `revise` change the stamps of each row in `range`, or remove it by returning false. It is
// asked once for each chunk, with a page locked.
void ReviseTail(Relation table, IdRange range,
                const std::function<bool(RowId id, TailStamps& stamps)>& revise);

// The row's record points into `storage`.
std::optional<TailRow> FindTailRow(Relation table, RowId id, std::string& storage);

// Where a range that starts at `begin` and holds at most kMaxTailRangeRows rows ends.
inline constexpr uint32_t kMaxTailRangeRows = 4096;
RowId TailRangeEnd(Relation table, RowId begin);

double EstimateTailRows(Relation table);

// A row that is being removed meanwhile may come with only part of its record.
class TailCursor {
 public:
  TailCursor(Relation table, IdRange range);

  // The record is valid until the next call.
  std::optional<TailRow> Next();

 private:
  Relation table_;
  TreeCursor cursor_;
  std::string joined_;
};

}  // namespace columnar
