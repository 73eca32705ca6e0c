#include "text/part/text_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "text/cancel_pacer.h"

namespace columnar::part {
namespace {

constexpr size_t kSortKeyBytes = 7;

void SortByKey(TextItem* items, TextItem* scratch, size_t count);

// A radix sort from the top: one digit, and then each of its buckets.
template <typename Counts>
void SortByDigit(TextItem* items, TextItem* scratch, size_t count, int shift, Counts&& next) {
  const size_t mask = next.size() - 1;
  size_t least = mask;
  size_t greatest = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t digit = items[i].key >> shift & mask;
    ++next[digit];
    least = std::min(least, digit);
    greatest = std::max(greatest, digit);
  }
  for (size_t digit = least, begin = 0; digit <= greatest; ++digit) {
    begin += std::exchange(next[digit], begin);
  }
  for (size_t i = 0; i < count; ++i) scratch[next[items[i].key >> shift & mask]++] = items[i];
  std::copy_n(scratch, count, items);
  for (size_t digit = least, begin = 0; digit <= greatest; begin = next[digit++]) {
    if (next[digit] - begin > 1) SortByKey(items + begin, scratch, next[digit] - begin);
  }
}

void SortByKey(TextItem* items, TextItem* scratch, size_t count) {
  constexpr size_t kFewItems = 24;
  constexpr size_t kManyItems = 1 << 16;
  if (count <= kFewItems) {
    for (size_t i = 1; i < count; ++i) {
      const TextItem item = items[i];
      size_t at = i;
      for (; at > 0 && items[at - 1].key > item.key; --at) items[at] = items[at - 1];
      items[at] = item;
    }
    return;
  }
  uint64_t varying = 0;
  for (size_t i = 1; i < count; ++i) varying |= items[i].key ^ items[0].key;
  if (varying == 0) return;
  const int shift = static_cast<int>(std::bit_width(varying) - 1) / 8 * 8;
  if (count >= kManyItems && shift > 0) {
    // Text uses few of a byte's values, so two bytes still make few buckets.
    CheckForCancel();
    SortByDigit(items, scratch, count, shift - 8, Buffer<uint32_t>(1 << 16, 0));
  } else {
    SortByDigit(items, scratch, count, shift, std::array<uint32_t, 256>{});
  }
}

}  // namespace

void SortByText(Buffer<TextItem>& items, Buffer<TextItem>& scratch,
                const std::function<std::string_view(uint32_t)>& text_of) {
  struct Range {
    size_t begin;
    size_t end;
    size_t equal_bytes;
  };
  scratch.resize(items.size());
  CancelPacer pacer;
  for (std::vector<Range> ranges = {{0, items.size(), 0}}; !ranges.empty();) {
    const Range range = ranges.back();
    ranges.pop_back();
    pacer.Step(range.end - range.begin);
    for (size_t i = range.begin; i < range.end && range.equal_bytes > 0; ++i) {
      items[i].key = SortKeyOf(text_of(items[i].text).substr(range.equal_bytes));
    }
    SortByKey(items.data() + range.begin, scratch.data(), range.end - range.begin);
    for (size_t begin = range.begin, end = begin; begin < range.end; begin = end) {
      const uint64_t key = items[begin].key;
      while (end < range.end && items[end].key == key) items[end++].key = 0;
      items[begin].key = key | uint64_t{key == 0};
      if (end - begin > 1 && (key & 0xFF) > kSortKeyBytes) {
        ranges.push_back({begin, end, range.equal_bytes + kSortKeyBytes});
      }
    }
  }
}

}  // namespace columnar::part
