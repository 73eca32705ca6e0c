#include "engine/hash/grouper.h"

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

bool Grouper::ChooseRepresentatives(KeyColumns keys, Rows rows) {
  const size_t count = rows.size();
  place_of_combination_.clear();
  uint32_t combinations = 0;
  bool are_runs = IsDense(rows) && FindKeyChanges(keys, rows);
  if (!are_runs) {
    combinations = combiner_.Combine(keys, rows);
    representatives_ = rows;
    if (combinations == 0) return false;
    changes_.resize(count);
    changes_.resize(
        combinations == 1 ? 0 : simd::FindChanges(combiner_.combined(), count, changes_.data()));
    are_runs = changes_.size() * kMinAverageRun < count;
  }
  chosen_.resize(count);
  uint16_t* chosen = chosen_.data();
  uint16_t choices = 0;
  if (are_runs) {
    changes_.push_back(count);
    for (const uint16_t end : changes_) chosen[choices++] = rows[end - 1];
  } else {
    constexpr uint16_t kUnseen = UINT16_MAX;
    place_of_combination_.resize(combinations);
    uint16_t* places = place_of_combination_.data();
    std::memset(places, 0xFF, combinations * sizeof kUnseen);
    const uint16_t* combined = combiner_.combined();
    for (size_t i = 0; i < count && choices < combinations; ++i) {
      const uint16_t place = places[combined[i]];
      // With few combinations the branch is foreseen, and with many it is better avoided.
      if (combinations < count / 16 && place != kUnseen) continue;
      chosen[choices] = rows[i];
      places[combined[i]] = std::min(place, choices);
      choices += place == kUnseen ? 1 : 0;
    }
  }
  representatives_ = {chosen, choices};
  return are_runs;
}

GroupedRows Grouper::Spread(Rows rows, bool are_runs) {
  const GroupId* found = found_.data();
  if (are_runs) {
    runs_.clear();
    for (const uint16_t end : changes_) runs_.push_back({*found++, end});
    return {rows, runs_};
  }
  if (place_of_combination_.empty() && rows[0] == 0 && IsContiguous(rows)) return {rows, {}, found};
  group_of_row_.resize(rows.back() + 1);
  GroupId* group_of_row = group_of_row_.data();
  if (place_of_combination_.empty()) {
    for (const uint16_t row : rows) group_of_row[row] = *found++;
  } else {
    const uint16_t* places = place_of_combination_.data();
    const uint16_t* combined = combiner_.combined();
    for (const uint16_t row : rows) group_of_row[row] = found[places[*combined++]];
  }
  return {rows, {}, group_of_row};
}

GroupedRows Grouper::Group(KeyColumns keys, Rows rows, KeyTable& table, Rows missing) {
  const bool are_runs = ChooseRepresentatives(keys, rows);
  found_.resize(representatives_.size());
  table.FindOrAdd(keys, representatives_, found_.data());
  GroupedRows grouped = Spread(rows, are_runs);
  if (!are_runs || !IsDense(rows)) return grouped;
  if (missing.empty()) FindMissingRows(rows, missing_);
  grouped.missing = missing.empty() ? Rows(missing_) : missing;
  return grouped;
}

GroupedRows Grouper::Find(KeyColumns keys, Rows rows, const KeyTable& table) {
  const bool are_runs = ChooseRepresentatives(keys, rows);
  found_.resize(representatives_.size());
  table.Find(keys, representatives_, found_.data());
  return Spread(rows, are_runs);
}

}  // namespace columnar
