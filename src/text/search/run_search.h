#pragma once

#include "text/part/part_reader.h"
#include "text/search/hits.h"

namespace columnar {

// One predicate on one column, as an index answers it.
class RunSearch {
 public:
  virtual ~RunSearch() = default;

  // What it says of unindexed rows is ignored, and of NULL rows unless it tests for them.
  virtual Hits Find(const RunReader& run) = 0;
  virtual bool tests_for_null() const { return false; }
  virtual bool calls_functions() const { return false; }
};

// Gathers the rows of any number of terms of whole values.
class RowCollector {
 public:
  explicit RowCollector(const RunReader& run) : postings_(run.Postings()), hits_(run.rows()) {
    if (run.has_shapes()) part::ThrowDamaged("a part is of the wrong kind");
  }

  void Add(const part::TermInfo& term, bool are_sure = true) {
    postings_.Open(term, /*with_positions=*/false);
    postings_.AddDocumentsTo(hits_.Rows(are_sure));
  }
  Hits Take() { return std::move(hits_); }

 private:
  part::PostingList postings_;
  Hits hits_;
};

}  // namespace columnar
