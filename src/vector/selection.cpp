#include "vector/selection.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace columnar {

void SelectAll(uint32_t count, Selection& rows) {
  static const auto kEveryRow = [] {
    std::array<uint16_t, kMaxBatchRows> numbers{};
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }();
  Assign(Rows(kEveryRow).first(count), rows);
}

void Assign(Rows source, Selection& rows) {
  rows.clear();
  rows.append(source.data(), source.size());
}

void SelectBits(const uint64_t* words, uint32_t first_bit, uint32_t count, bool set,
                Selection& rows) {
  rows.resize(count);
  uint16_t* out = rows.data();
  for (uint32_t row = 0; row < count;) {
    const uint32_t skipped = (first_bit + row) % 64;
    const uint32_t width = std::min(64 - skipped, count - row);
    const uint64_t word = words[(first_bit + row) / 64];
    uint64_t bits = ((set ? word : ~word) >> skipped) & (~uint64_t{0} >> (64 - width));
    for (; bits != 0; bits &= bits - 1) *out++ = row + std::countr_zero(bits);
    row += width;
  }
  rows.resize(out - rows.data());
}

void KeepCommonRows(Rows others, Selection& rows) {
  auto other = others.begin();
  uint16_t* out = rows.data();
  for (const uint16_t* row = rows.begin(); row != rows.end() && other != others.end();) {
    const uint16_t ours = *row;
    const uint16_t theirs = *other;
    if (ours == theirs) *out++ = ours;
    row += ours <= theirs ? 1 : 0;
    other += theirs <= ours ? 1 : 0;
  }
  rows.resize(out - rows.data());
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
