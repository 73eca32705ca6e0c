#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/search/run_search.h"

namespace columnar {

// The terms from `begin` up to, but without, `end`.
struct TermRange {
  std::string begin;
  std::optional<std::string> end;

  // The first string above `term`.
  static std::string After(std::string_view term) { return std::string(term) + '\0'; }
};

// A comparison on whole values whose terms sort as the values do.
class RangeSearch : public RunSearch {
 public:
  explicit RangeSearch(std::vector<TermRange> ranges);

  bool Find(const RunReader& run, RowSet& rows) override;

 private:
  std::vector<TermRange> ranges_;
};

// IS NULL. Its negation is IS NOT NULL.
class NullSearch : public RunSearch {
 public:
  bool Find(const RunReader& run, RowSet& rows) override {
    run.AddNullRowsTo(rows);
    return true;
  }
};

}  // namespace columnar
