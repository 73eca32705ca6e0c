#pragma once

#include <cstdint>
#include <span>

#include "engine/hash/key_table.h"
#include "vector/key_combiner.h"
#include "vector/selection.h"

namespace columnar {

// Neighbours in a selection that are in one group.
struct GroupRun {
  GroupId group = 0;
  uint32_t end = 0;  // a place in the selection
};

// The group of each selected row, in one of two forms: sorted data comes in runs.
struct GroupedRows {
  Rows rows;
  std::span<const GroupRun> runs;
  const GroupId* group_of_row = nullptr;  // by row number; set if `runs` is empty
  Rows missing = {};                      // if any, then all those that the span of `rows` lacks
  uint64_t sequence = 0;                  // of their slice, for an aggregate

  // Calls `visit(group, rows)` for stretches of rows that together are all of them.
  template <typename Visit>
  void ForEachRun(Visit&& visit) const {
    uint32_t begin = 0;
    for (const GroupRun& run : runs) {
      visit(run.group, rows.subspan(begin, run.end - begin));
      begin = run.end;
    }
    if (!runs.empty()) return;
    for (const uint16_t& row : rows) visit(group_of_row[row], Rows(&row, 1));
  }

  // The same groups for a `subset` of the rows. The result's runs live in `scratch`.
  GroupedRows Narrow(Rows subset, Buffer<GroupRun>& scratch) const;
};

// Finds the groups of a batch's rows. Where the keys are dictionaries or integers in a small range,
// it searches the table once for each combination of them and not once for each row.
class Grouper {
 public:
  // The result lasts until the next call. There is at least one row. A caller that knows
  // all the batch's other rows saves work by passing them as `missing`.
  GroupedRows Group(KeyColumns keys, Rows rows, KeyTable& table, Rows missing = {});
  // The same, but keys that the table lacks are in KeyTable::kNoGroup.
  GroupedRows Find(KeyColumns keys, Rows rows, const KeyTable& table);

 private:
  // Which rows are looked up: all, the last of each run, or one for each of some rows with equal
  // keys.
  enum class Choice : uint8_t { kAll, kRuns, kCombinations, kNeighbours };

  Choice ChooseRepresentatives(KeyColumns keys, Rows rows);
  Choice ChooseForCombinations(Rows rows, uint32_t combinations);
  Choice ChooseAmongNeighbours(KeyColumns keys, Rows rows);
  GroupedRows Spread(Rows rows, Choice choice);
  // Finds where the keys of dense rows may change, as places in `rows`, unless that is often.
  bool FindKeyChanges(KeyColumns keys, Rows rows);
  template <typename T>
  bool AddKeyChanges(const Buffer<T>& values, Rows rows);

  KeyCombiner combiner_;
  Selection missing_;
  Buffer<uint16_t> changes_;
  Selection chosen_;
  Rows representatives_;
  Buffer<GroupId> found_;                  // for each representative
  Buffer<uint16_t> place_of_combination_;  // or of each row, among the representatives
  Buffer<GroupId> group_of_row_;
  Buffer<GroupRun> runs_;
};

}  // namespace columnar
