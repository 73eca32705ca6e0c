#include "text/search/value_search.h"

#include <algorithm>

namespace columnar {

RangeSearch::RangeSearch(std::vector<TermRange> ranges) : ranges_(std::move(ranges)) {
  std::sort(ranges_.begin(), ranges_.end(),
            [](const TermRange& a, const TermRange& b) { return a.begin < b.begin; });
}

bool RangeSearch::Find(const RunReader& run, RowSet& rows) {
  part::TermCursor cursor = run.Terms();
  RowCollector collector(run, rows);
  bool started = false;
  for (const TermRange& range : ranges_) {
    // The ranges are sorted, so the terms that the cursor has passed are collected or unwanted.
    if ((!started || cursor.term() < range.begin) && !cursor.Seek(range.begin)) break;
    started = true;
    while (!range.end || cursor.term() < *range.end) {
      collector.Add(cursor.info());
      if (!cursor.Next()) return true;
    }
  }
  return true;
}

}  // namespace columnar
