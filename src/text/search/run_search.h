#pragma once

#include "text/part/part_reader.h"
#include "text/row_set.h"

namespace columnar {

// One predicate on one column, as an index answers it.
class RunSearch {
 public:
  virtual ~RunSearch() = default;

  // Adds to the empty `rows` every indexed row of the run that passes. Returns true if it added no
  // others.
  virtual bool Find(const RunReader& run, RowSet& rows) = 0;
};

// Gathers the rows of any number of terms.
class RowCollector {
 public:
  RowCollector(const RunReader& run, RowSet& rows) : postings_(run.Postings()), rows_(rows) {}

  void Add(const part::TermInfo& term) {
    postings_.Open(term, /*with_positions=*/false);
    postings_.AddRowsTo(rows_);
  }

 private:
  part::PostingList postings_;
  RowSet& rows_;
};

}  // namespace columnar
