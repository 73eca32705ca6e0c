#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "storage/inserters.h"
#include "storage/row_marks.h"
#include "table/read/row_version.h"
#include "table/write/load.h"

namespace columnar {

// Fills the new file of a table that is being rewritten. Old snapshots will read that too, so what
// happened since `horizon` keeps its stamps.
class TableCopier {
 public:
  enum class Ids { kKeep, kRenumber };

  struct Counts {
    double kept = 0;
    double dropped = 0;
    double recently_dead = 0;
  };

  TableCopier(Relation table, Relation copy, TransactionId horizon, Ids ids);

  // Whether any snapshot can see the row. Ask once for each.
  bool Keeps(const RowVersion& version);
  void Add(const RowVersion& version, TupleTableSlot* row);
  Counts Finish();

 private:
  void WriteMark(RowId id, const RowDeletion& deletion);

  Relation table_;
  Relation copy_;
  TransactionId horizon_;
  Ids ids_;
  RowId next_id_ = 0;
  Counts counts_;
  Load old_rows_;
  InserterLog inserters_;
  std::optional<Load> recent_rows_;
  // When renumbering: the new ids of the versions that updates made, and the marks that need them.
  std::unordered_map<RowId, RowId> successors_;
  std::vector<std::pair<RowId, RowDeletion>> updates_;
};

}  // namespace columnar
