#pragma once

// A segment has one stamp for all its rows. Where it joins the rows of several transactions, this
// keeps which inserted each, for the column xmin. It takes no part in who sees a row.

#include <functional>
#include <vector>

#include "storage/row_id.h"
#include "storage/stamp.h"

namespace columnar {

// A row's xmin, given the stamp of its copy.
TransactionId InserterOf(Relation table, RowId id, Stamp inserted);

// Records inserters. A row that already has one keeps it.
class InserterLog {
 public:
  explicit InserterLog(Relation table) : table_(table) {}

  // In any order, though ascending is cheapest.
  void Add(IdRange ids, TransactionId xid);
  // Call it last.
  void Write();

 private:
  struct Run {
    IdRange ids;
    TransactionId xid = InvalidTransactionId;
  };

  Relation table_;
  std::vector<Run> runs_;
};

void ForgetInsertersBelow(Relation table, RowId id);
void ForgetInserters(Relation table, IdRange range, const std::function<bool(RowId)>& is_gone);

}  // namespace columnar
