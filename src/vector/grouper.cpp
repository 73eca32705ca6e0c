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

template <typename T>
bool Grouper::AddKeyChanges(const Buffer<T>& values, Rows rows) {
  // The first rows mostly tell whether the rest are worth a look.
  constexpr size_t kSample = 256;
  const size_t known = changes_.size();
  const size_t span = SpanOf(rows);
  changes_.resize(known + span);
  size_t found = 0;
  for (const size_t count : {std::min(span, kSample), span}) {
    found = simd::FindChanges(values.data() + rows[0], count, changes_.data() + known);
    if (found * kMinAverageRun > count) return false;
  }
  changes_.resize(known + found);
  for (size_t i = known; i < changes_.size(); ++i)
    changes_[i] = PlaceOf(rows, rows[0] + changes_[i]);
  std::inplace_merge(changes_.begin(), changes_.begin() + known, changes_.end());
  return true;
}

bool Grouper::FindKeyChanges(KeyColumns keys, Rows rows) {
  changes_.clear();
  for (const Column* key : keys) {
    const bool has_runs = key->IsDictionary() ? AddKeyChanges(key->codes, rows)
                                              : key->kind == ValueKind::kInteger &&
                                                    AddKeyChanges(key->integers, rows);
    if (!has_runs || (!key->nulls.empty() && !AddKeyChanges(key->nulls, rows))) return false;
  }
  changes_.resize(std::unique(changes_.begin(), changes_.end()) - changes_.begin());
  return true;
}

GroupedRows Grouper::RunsBetweenChanges(KeyColumns keys, Rows rows, GroupTable& table,
                                        Rows missing) {
  changes_.push_back(rows.size());
  runs_.clear();
  for (const uint16_t end : changes_) runs_.push_back({table.FindOrAdd(keys, rows[end - 1]), end});
  if (!IsDense(rows)) return {rows, runs_};
  if (!missing.empty()) return {rows, runs_, nullptr, missing};
  FindMissingRows(rows, missing_);
  return {rows, runs_, nullptr, missing_};
}

GroupedRows Grouper::Group(KeyColumns keys, Rows rows, GroupTable& table, Rows missing) {
  if (IsDense(rows) && FindKeyChanges(keys, rows))
    return RunsBetweenChanges(keys, rows, table, missing);
  const uint32_t combinations = combiner_.Combine(keys, rows);
  const size_t count = rows.size();
  group_of_row_.resize(rows.back() + 1);
  GroupId* group_of_row = group_of_row_.data();
  if (combinations == 0) {
    for (const uint16_t row : rows) group_of_row[row] = table.FindOrAdd(keys, row);
    return {rows, {}, group_of_row};
  }

  changes_.resize(count);
  changes_.resize(
      combinations == 1 ? 0 : simd::FindChanges(combiner_.combined(), count, changes_.data()));
  if (changes_.size() * kMinAverageRun < count)
    return RunsBetweenChanges(keys, rows, table, missing);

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
