#include "pack/arrangement.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

#include "base/cancel.h"
#include "pack/pack.h"

namespace columnar {
namespace {

// A pack is decoded whole, for even one of its states.
constexpr size_t kUsualPackBytes = size_t{2} << 20;

// Integers in the order of the values, or at least equal where those are.
Lane RanksOfValues(const Column& column) {
  Lane ranks(column.rows);
  std::unordered_map<std::string_view, int64_t> places;
  if (IsBytes(column.kind)) {
    std::vector<std::string_view> distinct;
    for (uint32_t row = 0; row < column.rows; ++row) {
      if (places.emplace(column.BytesAt(row), 0).second) distinct.push_back(column.BytesAt(row));
    }
    std::ranges::sort(distinct);
    for (size_t place = 0; place < distinct.size(); ++place)
      places[distinct[place]] = static_cast<int64_t>(place);
  }
  for (uint32_t row = 0; row < column.rows; ++row) {
    ranks[row] = column.IsNull(row)     ? INT64_MIN
                 : IsBytes(column.kind) ? places[column.BytesAt(row)]
                 : IsFloat(column.kind) ? std::bit_cast<int64_t>(column.floats[row])
                                        : column.integers[row];
  }
  return ranks;
}

class Arranger {
 public:
  explicit Arranger(const StatesToArrange& states) : states_(states) {
    for (const std::span<const size_t> columns : {states.shared, states.keys}) {
      for (const size_t column : columns) {
        CheckForCancel();
        ranks_.push_back(RanksOfValues(states.columns[column]));
      }
    }
  }

  // The rows are in the order of time.
  void AddWindow(std::span<uint32_t> rows) {
    CheckForCancel();
    std::ranges::stable_sort(rows, [this](uint32_t a, uint32_t b) {
      for (const Lane& ranks : ranks_) {
        if (ranks[a] != ranks[b]) return ranks[a] < ranks[b];
      }
      return false;
    });
    while (!rows.empty()) {
      const auto end =
          std::ranges::find_if_not(rows, [&](uint32_t row) { return MayShare(rows[0], row); });
      AddPacks({rows.begin(), end});
      rows = {end, rows.end()};
    }
  }

  std::vector<Buffer<uint32_t>> packs;

 private:
  bool MayShare(uint32_t a, uint32_t b) const {
    return std::ranges::all_of(states_.shared, [&](size_t place) {
      const Column& column = states_.columns[place];
      return column.IsNull(a) || column.IsNull(b) ? column.IsNull(a) == column.IsNull(b)
                                                  : column.integers[a] == column.integers[b];
    });
  }

  void AddPacks(std::span<const uint32_t> rows) {
    const size_t count = (rows.size() + kMostPackRows - 1) / kMostPackRows;
    const size_t most = (rows.size() + count - 1) / count;
    size_t bytes = kUsualPackBytes;
    for (const uint32_t row : rows) {
      if (bytes >= kUsualPackBytes || packs.back().size() == most) {
        packs.emplace_back();
        bytes = 0;
      }
      packs.back().push_back(row);
      for (const Column& column : states_.columns) bytes += column.ValueBytes(row);
    }
  }

  const StatesToArrange& states_;
  std::vector<Lane> ranks_;
};

}  // namespace

std::vector<Buffer<uint32_t>> ArrangeStates(const StatesToArrange& states) {
  Buffer<uint32_t> rows(states.times.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](uint32_t row) { return states.times[row]; });
  const auto starts_time = [&](size_t place) {
    return states.times[rows[place]] != states.times[rows[place - 1]];
  };
  int64_t times_left = 1;
  for (size_t place = 1; place < rows.size(); ++place) times_left += starts_time(place) ? 1 : 0;

  Arranger arranger(states);
  size_t first = 0;
  int64_t times = 1;
  for (size_t place = 1; place < rows.size(); ++place) {
    if (!starts_time(place)) continue;
    --times_left;
    // The last window takes what would not make another.
    if (std::min(times, times_left) >= kWindowTimes &&
        std::min(place - first, rows.size() - place) >= kWindowStates) {
      arranger.AddWindow(std::span(rows).subspan(first, place - first));
      first = place;
      times = 0;
    }
    ++times;
  }
  arranger.AddWindow(std::span(rows).subspan(first));
  return std::move(arranger.packs);
}

}  // namespace columnar
