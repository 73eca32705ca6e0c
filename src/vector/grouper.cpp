#include "vector/grouper.h"

#include <algorithm>

#include "vector/simd.h"

namespace columnar {
namespace {

// Shorter runs cost more in mispredicted branches than they save.
constexpr size_t kMinAverageRun = 16;

}  // namespace

GroupedRows GroupedRows::Narrow(Rows subset, Buffer<GroupRun>& scratch) const {
  scratch.clear();
  auto next = subset.begin();
  for (const GroupRun& run : runs) {
    const auto end = std::upper_bound(next, subset.end(), rows[run.end - 1]);
    if (end != next) scratch.push_back({run.group, static_cast<uint32_t>(end - subset.begin())});
    next = end;
  }
  return {subset, scratch, group_of_row};
}

GroupedRows Grouper::Group(KeyColumns keys, Rows rows, GroupTable& table) {
  const uint32_t combinations = combiner_.Combine(keys, rows);
  const auto count = static_cast<uint32_t>(rows.size());
  runs_.clear();
  if (combinations == 1) {
    runs_.push_back({table.FindOrAdd(keys, rows[0]), count});
    return {rows, runs_};
  }
  group_of_row_.resize(rows.back() + 1);
  GroupId* group_of_row = group_of_row_.data();
  if (combinations == 0) {
    for (const uint16_t row : rows) group_of_row[row] = table.FindOrAdd(keys, row);
    return {rows, {}, group_of_row};
  }

  changes_.resize(count);
  changes_.resize(simd::FindChanges(combiner_.combined(), count, changes_.data()));
  if (changes_.size() * kMinAverageRun < count) {
    changes_.push_back(count);
    for (const uint16_t end : changes_)
      runs_.push_back({table.FindOrAdd(keys, rows[end - 1]), end});
    return {rows, runs_};
  }

  group_of_combination_.assign(combinations, GroupTable::kNoGroup);
  GroupId* known = group_of_combination_.data();
  const uint16_t* combined = combiner_.combined();
  for (const uint16_t row : rows) {
    GroupId& group = known[*combined++];
    if (group == GroupTable::kNoGroup) [[unlikely]] {
      group = table.FindOrAdd(keys, row);
    }
    group_of_row[row] = group;
  }
  return {rows, {}, group_of_row};
}

}  // namespace columnar
