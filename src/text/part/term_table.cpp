#include "text/part/term_table.h"

#include "text/part/text_sort.h"

namespace columnar::part {
namespace {

constexpr size_t kInitialTermSlots = 1024;

}  // namespace

TermTable::TermTable()
    : seed_(Mix(reinterpret_cast<uintptr_t>(this))),
      mask_(kInitialTermSlots - 1),
      slots_(kInitialTermSlots, Slot{}),
      ends_(1, 0) {
  text_.reserve(1);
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
    if (id + kLookAhead < size())
      __builtin_prefetch(&slots_[KeyOf(TermOf(id + kLookAhead)).hash & mask_]);
    const Key key = KeyOf(TermOf(id));
    size_t index = key.hash & mask_;
    while (slots_[index].tag != 0) index = (index + 1) & mask_;
    slots_[index] = {key.head, TagOf(TermOf(id), key), id};
  }
}

Buffer<uint32_t> TermTable::SortedIds() const {
  Buffer<TextItem> items(size());
  for (uint32_t id = 0; id < size(); ++id) items[id] = {SortKeyOf(TermOf(id)), id, 0};
  Buffer<TextItem> scratch;
  SortByText(items, scratch, [this](uint32_t id) { return TermOf(id); });
  Buffer<uint32_t> ids(size());
  for (uint32_t i = 0; i < size(); ++i) ids[i] = items[i].text;
  return ids;
}

}  // namespace columnar::part
