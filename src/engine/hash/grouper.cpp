#include "engine/hash/grouper.h"

#include <algorithm>
#include <utility>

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
  return {subset, scratch, group_of_row, {}, sequence};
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

Grouper::Choice Grouper::ChooseRepresentatives(KeyColumns keys, Rows rows) {
  const size_t count = rows.size();
  chosen_.resize(count + 1);
  if (!IsDense(rows) || !FindKeyChanges(keys, rows)) {
    const uint32_t combinations = combiner_.Combine(keys, rows);
    if (combinations == 0) return ChooseAmongNeighbours(keys, rows);
    changes_.resize(count);
    changes_.resize(
        combinations == 1 ? 0 : simd::FindChanges(combiner_.combined(), count, changes_.data()));
    if (changes_.size() * kMinAverageRun >= count) return ChooseForCombinations(rows, combinations);
  }
  changes_.push_back(count);
  for (size_t i = 0; i < changes_.size(); ++i) chosen_[i] = rows[changes_[i] - 1];
  representatives_ = {chosen_.data(), changes_.size()};
  return Choice::kRuns;
}

Grouper::Choice Grouper::ChooseForCombinations(Rows rows, uint32_t combinations) {
  constexpr uint16_t kUnseen = UINT16_MAX;
  place_of_combination_.resize(combinations);
  uint16_t* places = place_of_combination_.data();
  const uint16_t* combined = combiner_.combined();
  uint16_t* chosen = chosen_.data();
  uint16_t choices = 0;
  if (combinations <= rows.size()) {
    // No step of either loop waits for the one before.
    std::memset(places, 0xFF, combinations * sizeof kUnseen);
    for (size_t i = 0; i < rows.size(); ++i) places[combined[i]] = rows[i];
    for (uint32_t combination = 0; combination < combinations; ++combination) {
      const uint16_t row = chosen[choices] = std::exchange(places[combination], choices);
      choices += row != kUnseen ? 1 : 0;
    }
  } else {
    for (size_t i = 0; i < rows.size(); ++i) places[combined[i]] = i;
    for (size_t i = 0; i < rows.size(); ++i) {
      // A combination's last row is its only one to pass, so its place can be overwritten.
      const bool is_last = places[combined[i]] == i;
      chosen[choices] = rows[i];
      places[combined[i]] = is_last ? choices : places[combined[i]];
      choices += is_last ? 1 : 0;
    }
  }
  representatives_ = {chosen, choices};
  return Choice::kCombinations;
}

// Rows of one visit or one trace often come together, though in runs too short to be worth listing.
Grouper::Choice Grouper::ChooseAmongNeighbours(KeyColumns keys, Rows rows) {
  constexpr size_t kSample = 128;
  representatives_ = rows;
  const bool is_cheap = std::ranges::all_of(keys, [](const Column* key) {
    return key->nulls.empty() && (key->IsDictionary() || !IsBytes(key->kind));
  });
  if (!is_cheap || rows.size() < 2 * kSample) return Choice::kAll;
  place_of_combination_.resize(rows.size());
  uint16_t* places = place_of_combination_.data();
  for (const size_t count : {kSample, rows.size()}) {
    std::fill_n(places, count, 0);
    for (const Column* key : keys) {
      const auto mark = [&](const auto* values) {
        for (size_t i = 1; i < count; ++i)
          places[i] |= values[rows[i]] != values[rows[i - 1]] ? 1 : 0;
      };
      key->IsDictionary() ? mark(key->codes.data()) : mark(key->integers.data());
    }
    if (count == kSample && std::count(places, places + count, 0) * size_t{3} < count)
      return Choice::kAll;
  }
  uint16_t last = 0;
  for (size_t i = 0; i < rows.size(); ++i) chosen_[places[i] = last += places[i]] = rows[i];
  representatives_ = {chosen_.data(), last + size_t{1}};
  return Choice::kNeighbours;
}

GroupedRows Grouper::Spread(Rows rows, Choice choice) {
  const GroupId* found = found_.data();
  if (choice == Choice::kRuns) {
    runs_.clear();
    for (const uint16_t end : changes_) runs_.push_back({*found++, end});
    return {rows, runs_};
  }
  if (choice == Choice::kAll && rows[0] == 0 && IsContiguous(rows)) return {rows, {}, found};
  group_of_row_.resize(rows.back() + 1);
  GroupId* group_of_row = group_of_row_.data();
  const uint16_t* places = place_of_combination_.data();
  if (choice == Choice::kAll) {
    for (const uint16_t row : rows) group_of_row[row] = *found++;
  } else if (choice == Choice::kNeighbours) {
    for (const uint16_t row : rows) group_of_row[row] = found[*places++];
  } else {
    const uint16_t* combined = combiner_.combined();
    for (const uint16_t row : rows) group_of_row[row] = found[places[*combined++]];
  }
  return {rows, {}, group_of_row};
}

GroupedRows Grouper::Group(KeyColumns keys, Rows rows, KeyTable& table, Rows missing) {
  const Choice choice = ChooseRepresentatives(keys, rows);
  found_.resize(representatives_.size());
  table.FindOrAdd(keys, representatives_, found_.data());
  GroupedRows grouped = Spread(rows, choice);
  if (choice != Choice::kRuns || !IsDense(rows)) return grouped;
  if (missing.empty()) FindMissingRows(rows, missing_);
  grouped.missing = missing.empty() ? Rows(missing_) : missing;
  return grouped;
}

GroupedRows Grouper::Find(KeyColumns keys, Rows rows, const KeyTable& table) {
  const Choice choice = ChooseRepresentatives(keys, rows);
  found_.resize(representatives_.size());
  table.Find(keys, representatives_, found_.data());
  return Spread(rows, choice);
}

}  // namespace columnar
