#pragma once

#include <functional>
#include <span>
#include <vector>

#include "storage/metapage.h"
#include "storage/visibility.h"
#include "table/table_reader.h"

namespace columnar {

// The rows that a reader looks for in the tail, but that have left it (see storage/ledger.h). That
// can happen at any moment, so each question looks for new evictions: ask after reading the tail.
class EvictedRows {
 public:
  using Filter = std::function<bool(const RowVersion&)>;

  // Rows that were inserted by `xmax` or later do not matter, if that is valid.
  EvictedRows(Relation table, const CopyRule& rule, TransactionId xmax, const Metapage& meta);

  bool MayHaveAny() const { return !segments_.empty(); }
  // Where `range` must end so that they do not take it beyond TableReader::kMaxTailRows.
  RowId LimitOf(IdRange range);
  // Visits the `wanted` rows of `range`, but for those that were `found` in the tail, which ascend.
  void Visit(IdRange range, std::span<const RowId> found, const Filter& wanted,
             const TableReader::TailVisitor& visit);

 private:
  void ListSegments();
  void Refresh();
  void VisitRows(const SegmentEntry& segment, const std::vector<RowVersion>& rows,
                 const TableReader::TailVisitor& visit) const;

  Relation table_;
  CopyRule rule_;
  TransactionId xmax_;
  Metapage meta_;
  std::vector<SegmentEntry> segments_;
};

}  // namespace columnar
