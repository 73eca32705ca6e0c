#include "text/part/term_table.h"

#include <algorithm>
#include <array>

#include "base/cancel.h"

namespace columnar::part {
namespace {

constexpr size_t kInitialTermSlots = 1024;

// Eight bytes of a term as a big-endian number.
struct SortEntry {
  uint64_t word;
  uint32_t id;
};

// A radix sort by `word`, from the byte at `shift` down, of items that agree above it.
void SortByWord(SortEntry* items, SortEntry* scratch, size_t count, int shift) {
  constexpr size_t kFewItems = 48;
  if (count <= kFewItems) {
    for (size_t i = 1; i < count; ++i) {
      const SortEntry item = items[i];
      size_t at = i;
      for (; at > 0 && items[at - 1].word > item.word; --at) items[at] = items[at - 1];
      items[at] = item;
    }
    return;
  }
  std::array<uint32_t, 257> next{};
  for (size_t i = 0; i < count; ++i) ++next[(items[i].word >> shift & 0xFF) + 1];
  for (size_t byte = 1; byte < next.size(); ++byte) next[byte] += next[byte - 1];
  for (size_t i = 0; i < count; ++i) scratch[next[items[i].word >> shift & 0xFF]++] = items[i];
  std::copy_n(scratch, count, items);
  for (uint32_t byte = 0, begin = 0; shift > 0 && byte < 256; begin = next[byte++]) {
    if (next[byte] - begin > 1) SortByWord(items + begin, scratch, next[byte] - begin, shift - 8);
  }
}

}  // namespace

TermTable::TermTable() : seed_(Mix(reinterpret_cast<uintptr_t>(this))) {
  slots_.resize(kInitialTermSlots);
  mask_ = kInitialTermSlots - 1;
  Clear();
}

void TermTable::Clear() {
  slots_.assign(slots_.size(), Slot{});
  text_.clear();
  ends_.assign(1, 0);
}

uint32_t TermTable::Insert(size_t index, std::string_view term, Key key) {
  const uint32_t id = size();
  text_.append(term.data(), term.size());
  ends_.push_back(text_.size());
  slots_[index] = {key.head, TagOf(term, key), id};
  if (size() > slots_.size() / 2) Grow();
  return id;
}

// Reinserting in order of appearance leaves the common terms first in their chains.
void TermTable::Grow() {
  slots_.assign(slots_.size() * 2, Slot{});
  mask_ = slots_.size() - 1;
  for (uint32_t id = 0; id < size(); ++id) {
    constexpr uint32_t kLookAhead = 8;
    if (id + kLookAhead < size()) Prepare(TermOf(id + kLookAhead));
    const Key key = KeyOf(TermOf(id));
    size_t index = key.hash & mask_;
    while (slots_[index].tag != 0) index = (index + 1) & mask_;
    slots_[index] = {key.head, TagOf(TermOf(id), key), id};
  }
}

Buffer<uint32_t> TermTable::SortedIds() const {
  Buffer<SortEntry> entries(size());
  Buffer<SortEntry> scratch(size());
  for (uint32_t id = 0; id < size(); ++id) {
    entries[id] = {__builtin_bswap64(HeadOf(TermOf(id))), id};
  }
  SortByWord(entries.data(), scratch.data(), size(), 56);
  CheckForCancel();

  Buffer<uint32_t> ids(size());
  for (uint32_t begin = 0, end = 0; begin < size(); begin = end) {
    for (; end < size() && entries[end].word == entries[begin].word; ++end) {
      ids[end] = entries[end].id;
    }
    if (end - begin == 1) continue;
    std::sort(ids.begin() + begin, ids.begin() + end,
              [this](uint32_t left, uint32_t right) { return TermOf(left) < TermOf(right); });
  }
  return ids;
}

}  // namespace columnar::part
