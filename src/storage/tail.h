#pragma once

// The rows of small loads, in a tree by row id. A row is cut into chunks under the keys (id, 0),
// (id, 1) and so on. Each starts with the row's stamps, and only the last is not full. Rows
// that are written together go into packs instead, each under the key of its first row.

#include <functional>
#include <span>
#include <string>

#include "storage/stamp.h"
#include "storage/tail_pack.h"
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
// asked once for each chunk, with a page locked. Rows of a pack must get the same stamps, so it
// decides those by the old stamps alone, and the range cuts no pack. None is cut by TailRangeEnd,
// the next row id or a multiple of kMaxPackRows.
void ReviseTail(Relation table, IdRange range,
                const std::function<bool(RowId id, TailStamps& stamps)>& revise);

// The row's record points into `storage`.
std::optional<TailRow> FindTailRow(Relation table, RowId id, std::string& storage);

// Where a range that starts at `begin` and holds at most kMaxTailRangeRows rows ends.
inline constexpr uint32_t kMaxTailRangeRows = 4096;
RowId TailRangeEnd(Relation table, RowId begin);

double EstimateTailRows(Relation table);

struct TailBacklog {
  double rows = 0;   // that a group commit would take
  double bytes = 0;  // of all rows, decompressed
};
TailBacklog EstimateTailBacklog(Relation table);

// Leaves out a row of which a part has been removed meanwhile.
class TailCursor {
 public:
  TailCursor(Relation table, IdRange range);

  // The record is valid until the next call.
  std::optional<TailRow> Next();

 private:
  Relation table_;
  IdRange range_;
  TreeCursor cursor_;
  std::string storage_;

  std::optional<TailPack> pack_;
  RowId pack_id_ = 0;
  TailStamps pack_stamps_;
  size_t next_in_pack_ = 0;
  std::vector<std::string_view> pack_records_;
};

}  // namespace columnar
