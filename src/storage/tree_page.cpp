#include "storage/tree_page.h"

namespace columnar {
namespace {

using TreeSlot = TreePage::Slot;

size_t SlotOffset(size_t index) { return kPageBodyOffset + index * sizeof(TreeSlot); }

// Writes the entry so that it ends at `end`.
TreeSlot PlaceEntry(char* page, size_t end, const TreeEntry& entry) {
  const size_t length = TreePage::kKeyBytes + entry.value.size();
  char* at = page + end - length;
  std::memcpy(at, &entry.key.major, sizeof entry.key.major);
  std::memcpy(at + sizeof entry.key.major, &entry.key.minor, sizeof entry.key.minor);
  std::copy(entry.value.begin(), entry.value.end(), at + TreePage::kKeyBytes);
  return {static_cast<uint16_t>(end - length), static_cast<uint16_t>(length)};
}

// Puts `entries` into the hole, and their slots in place of `replaced` slots from `index` on.
void SpliceEntries(PageEdit& edit, const LockedPage& page, size_t index, size_t replaced,
                   std::span<const TreeEntry> entries) {
  const PageHeaderData& header = HeaderOf(page.data());
  char staged[BLCKSZ];
  size_t upper = header.pd_upper;
  size_t slots_end = SlotOffset(index);
  for (const TreeEntry& entry : entries) {
    const TreeSlot slot = PlaceEntry(staged, upper, entry);
    upper = slot.offset;
    std::memcpy(staged + slots_end, &slot, sizeof slot);
    slots_end += sizeof slot;
  }
  const size_t lower = header.pd_lower + (entries.size() - replaced) * sizeof(TreeSlot);
  if (entries.size() != replaced) {
    std::memcpy(staged + slots_end, page.data() + SlotOffset(index + replaced), lower - slots_end);
    slots_end = lower;
  }
  edit.Write(page, SlotOffset(index), {staged + SlotOffset(index), slots_end - SlotOffset(index)});
  edit.Write(page, upper, {staged + upper, header.pd_upper - upper});
  edit.SetBounds(page, lower, upper);
}

}  // namespace

void TreePage::ThrowInvalidSlot() {
  throw Error(ERRCODE_DATA_CORRUPTED, "a page of a columnar table has an invalid slot");
}

std::vector<TreeEntry> TreePage::Entries() const {
  std::vector<TreeEntry> entries(count());
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = At(i);
  return entries;
}

size_t TreePage::FreeBytes() const {
  size_t used = 0;
  for (size_t i = 0; i < count(); ++i) used += sizeof(Slot) + SlotAt(i).length;
  return kCapacity - std::min(used, kCapacity);
}

size_t TreePage::LowerBound(TreeKey key) const {
  size_t low = 0;
  size_t high = count();
  // New keys are nearly always the highest.
  if (high > 0 && At(high - 1).key < key) return high;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (At(middle).key < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

size_t TreePage::ChildIndexFor(TreeKey key) const {
  // The first key is never looked at: it goes stale when a page inherits a neighbour's range.
  size_t low = 1;
  size_t high = count();
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (At(middle).key <= key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low - 1;
}

PageImage BuildTreePage(uint16_t level, std::span<const TreeEntry> entries) {
  PageImage image(PageKind::kTree, level);
  for (const TreeEntry& entry : entries) {
    if (TreePage::SpaceFor(entry.value.size()) > TreePage(image.data()).HoleBytes()) {
      throw Error(ERRCODE_DATA_CORRUPTED, "a page of a columnar table has overlapping entries");
    }
    const TreeSlot slot = PlaceEntry(image.data(), image.header().pd_upper, entry);
    image.header().pd_upper = slot.offset;
    image.Append(BytesOfRecord(slot));
  }
  return image;
}

void InsertIntoTreePage(PageEdit& edit, const LockedPage& page, size_t index,
                        std::span<const TreeEntry> entries) {
  SpliceEntries(edit, page, index, 0, entries);
}

void OverwriteInTreePage(PageEdit& edit, const LockedPage& page, size_t index,
                         std::string_view bytes) {
  edit.Write(page, TreePage(page.data()).SlotAt(index).offset + TreePage::kKeyBytes, bytes);
}

bool PutIntoTreePage(PageEdit& edit, const LockedPage& page, const TreeEntry& entry,
                     PageImage& scratch) {
  const TreePage view(page.data());
  const size_t index = view.LowerBound(entry.key);
  const bool exists = view.HasKeyAt(index, entry.key);
  const size_t needed = TreePage::SpaceFor(entry.value.size());
  const size_t released = exists ? TreePage::SpaceFor(view.At(index).value.size()) : 0;

  if (needed == released) {
    OverwriteInTreePage(edit, page, index, entry.value);
  } else if (needed <= view.HoleBytes()) {
    SpliceEntries(edit, page, index, exists ? 1 : 0, {&entry, 1});
  } else if (needed <= view.FreeBytes() + released) {
    std::vector<TreeEntry> entries = view.Entries();
    if (exists) {
      entries[index] = entry;
    } else {
      entries.insert(entries.begin() + static_cast<ptrdiff_t>(index), entry);
    }
    scratch = BuildTreePage(view.level(), entries);
    edit.Replace(page, scratch);
  } else {
    return false;
  }
  return true;
}

}  // namespace columnar
