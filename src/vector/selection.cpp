#include "vector/selection.h"

#include <algorithm>
#include <array>
#include <bit>

#include "vector/simd.h"

namespace columnar {

void SelectAll(uint32_t count, Selection& rows) { SelectAllBut({}, count, rows); }

void SelectAllBut(Rows missing, uint32_t count, Selection& rows) {
  rows.resize(count - missing.size());
  simd::CountWithout(missing.data(), missing.size(), count, rows.data());
}

void Assign(Rows source, Selection& rows) {
  rows.clear();
  rows.append(source.data(), source.size());
}

void SelectBits(const uint64_t* words, uint32_t first_bit, uint32_t count, Selection& rows) {
  rows.resize(count);
  uint16_t* out = rows.data();
  for (uint32_t row = 0; row < count;) {
    const uint32_t skipped = (first_bit + row) % 64;
    const uint32_t width = std::min(64 - skipped, count - row);
    uint64_t bits = (words[(first_bit + row) / 64] >> skipped) & (~uint64_t{0} >> (64 - width));
    // Writing two rows whether they are there or not spares sparse words a mispredicted branch.
    for (int i = 0; i < 2; ++i) {
      *out = row + std::countr_zero(bits | uint64_t{1} << 63);
      out += bits != 0 ? 1 : 0;
      bits &= bits - 1;
    }
    for (; bits != 0; bits &= bits - 1) *out++ = row + std::countr_zero(bits);
    row += width;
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
  // Walking both lists would make each step wait for the one before.
  std::array<bool, kMaxBatchRows> is_removed;
  std::fill_n(&is_removed[rows[0]], SpanOf(rows), false);
  for (const uint16_t row : removed) is_removed[row] = true;
  KeepRows(rows, [&](uint16_t row) { return !is_removed[row]; });
}

}  // namespace columnar
