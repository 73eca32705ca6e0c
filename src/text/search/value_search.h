#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/match_query.h"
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

  Hits Find(const RunReader& run) override;

 private:
  std::vector<TermRange> ranges_;
};

// IS NULL. Its negation is IS NOT NULL.
class NullSearch : public RunSearch {
 public:
  Hits Find(const RunReader& run) override;
  bool tests_for_null() const override { return true; }
};

// A query on the whole values of the parser `none`, where a row has one token.
class WholeTextSearch : public RunSearch {
 public:
  explicit WholeTextSearch(QueryNode query) : query_(std::move(query)) {}

  Hits Find(const RunReader& run) override;

 private:
  QueryNode query_;
};

}  // namespace columnar
