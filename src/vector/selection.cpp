#include "vector/selection.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "vector/simd.h"

namespace columnar {
namespace {

const uint16_t* EveryRow() {
  static const auto kNumbers = [] {
    std::array<uint16_t, kMaxBatchRows> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }();
  return kNumbers.data();
}

// Calls `visit(row)` for each of `count` rows whose bit is `set`, until it returns false.
template <typename Visit>
bool VisitBits(const uint64_t* words, uint32_t first_bit, uint32_t count, bool set, Visit visit) {
  for (uint32_t row = 0; row < count;) {
    const uint32_t skipped = (first_bit + row) % 64;
    const uint32_t width = std::min(64 - skipped, count - row);
    const uint64_t word = words[(first_bit + row) / 64];
    uint64_t bits = ((set ? word : ~word) >> skipped) & (~uint64_t{0} >> (64 - width));
    for (; bits != 0; bits &= bits - 1) {
      if (!visit(row + std::countr_zero(bits))) return false;
    }
    row += width;
  }
  return true;
}

}  // namespace

void SelectAll(uint32_t count, Selection& rows) { Assign({EveryRow(), count}, rows); }

void Assign(Rows source, Selection& rows) {
  rows.clear();
  rows.append(source.data(), source.size());
}

void SelectBits(const uint64_t* words, uint32_t first_bit, uint32_t count, bool set,
                Selection& rows) {
  // While the rows come in long stretches, those are copied whole.
  constexpr uint32_t kLongStretch = 16;
  constexpr uint32_t kStretchesToTry = 8;
  const uint16_t* numbers = EveryRow();
  rows.resize(count);
  uint16_t* out = rows.data();
  uint32_t next = 0;
  uint32_t stretches = 0;
  const bool copied = VisitBits(words, first_bit, count, !set, [&](uint32_t missing) {
    out = std::copy(numbers + next, numbers + missing, out);
    next = missing + 1;
    return ++stretches < kStretchesToTry + next / kLongStretch;
  });
  if (copied) {
    out = std::copy(numbers + next, numbers + count, out);
  } else {
    VisitBits(words, first_bit + next, count - next, set, [&](uint32_t row) {
      *out++ = next + row;
      return true;
    });
  }
  rows.resize(out - rows.data());
}

void FindMissingRows(Rows rows, Selection& missing) {
  missing.clear();
  if (IsContiguous(rows)) return;
  Selection gaps(rows.size());
  gaps.resize(simd::FindGaps(rows.data(), rows.size(), gaps.data()));
  for (const uint16_t place : gaps) {
    for (uint16_t row = rows[place - 1] + 1; row < rows[place]; ++row) missing.push_back(row);
  }
}

void KeepCommonRows(Rows others, Selection& rows) {
  if (rows.empty()) return;
  Selection common(std::min(others.size(), rows.size()));
  const uint16_t* end = nullptr;
  if (IsDense(rows)) {
    Selection missing;
    FindMissingRows(rows, missing);
    const auto first = std::ranges::lower_bound(others, rows[0]);
    const auto last = std::ranges::upper_bound(others, rows.back());
    end = std::set_difference(first, last, missing.begin(), missing.end(), common.begin());
  } else {
    end = std::ranges::set_intersection(others, rows, common.begin()).out;
  }
  Assign({common.data(), end}, rows);
}

void RemoveRows(Rows removed, Selection& rows) {
  if (removed.empty()) return;
  if (removed.size() == rows.size()) {
    rows.clear();
    return;
  }
  size_t next = 0;
  KeepRows(rows, [&](uint16_t row) {
    const bool is_removed = next < removed.size() && removed[next] == row;
    next += is_removed ? 1 : 0;
    return !is_removed;
  });
}

}  // namespace columnar
