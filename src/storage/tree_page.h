#pragma once

#include <span>
#include <vector>

#include "storage/page_edit.h"
#include "storage/tree_key.h"

namespace columnar {

// Reads a page of a tree: slots in key order below the hole, and entries above it. An inner page's
// values are block numbers, and its first key counts as the lowest of all.
class TreePage {
 public:
  struct Slot {
    uint16_t offset = 0;
    uint16_t length = 0;
  };

  static constexpr size_t kKeyBytes = sizeof(uint64_t) + sizeof(uint32_t);
  static constexpr size_t kCapacity = BLCKSZ - kPageBodyOffset;
  // Any two entries fit on a page, so that splitting always makes room.
  static constexpr size_t kMaxValueBytes = kCapacity / 2 - sizeof(Slot) - kKeyBytes;

  static constexpr size_t SpaceFor(size_t value_bytes) {
    return sizeof(Slot) + kKeyBytes + value_bytes;
  }

  explicit TreePage(const char* page) : page_(page) {}

  uint16_t level() const { return LabelOf(page_).level; }
  size_t count() const { return (HeaderOf(page_).pd_lower - kPageBodyOffset) / sizeof(Slot); }
  // The hole; and that together with what replaced entries have left behind.
  size_t HoleBytes() const { return HeaderOf(page_).pd_upper - HeaderOf(page_).pd_lower; }
  size_t FreeBytes() const;

  Slot SlotAt(size_t index) const {
    if (index >= count()) ThrowInvalidSlot();
    const auto slot = LoadFromPage<Slot>(page_, kPageBodyOffset + index * sizeof(Slot));
    if (slot.length < kKeyBytes || slot.offset + slot.length > BLCKSZ) ThrowInvalidSlot();
    return slot;
  }
  TreeEntry At(size_t index) const {
    const Slot slot = SlotAt(index);
    return {{LoadFromPage<uint64_t>(page_, slot.offset),
             LoadFromPage<uint32_t>(page_, slot.offset + sizeof(uint64_t))},
            {page_ + slot.offset + kKeyBytes, slot.length - kKeyBytes}};
  }
  BlockNumber ChildAt(size_t index) const { return LoadRecord<BlockNumber>(At(index).value); }
  std::vector<TreeEntry> Entries() const;

  // The first entry whose key is not below `key`.
  size_t LowerBound(TreeKey key) const;
  bool HasKeyAt(size_t index, TreeKey key) const { return index < count() && At(index).key == key; }
  // The child of an inner page under which `key` belongs.
  size_t ChildIndexFor(TreeKey key) const;

 private:
  [[noreturn]] static void ThrowInvalidSlot();

  const char* page_;
};

// The entries must be in order, and fit.
PageImage BuildTreePage(uint16_t level, std::span<const TreeEntry> entries);

// Inserts new entries before `index`. They must fit in the hole.
void InsertIntoTreePage(PageEdit& edit, const LockedPage& page, size_t index,
                        std::span<const TreeEntry> entries);

// Overwrites the front of an entry's value.
void OverwriteInTreePage(PageEdit& edit, const LockedPage& page, size_t index,
                         std::string_view bytes);

// Adds or replaces one entry, or returns false if there is no room. `scratch` must live until the
// edit is committed.
bool PutIntoTreePage(PageEdit& edit, const LockedPage& page, const TreeEntry& entry,
                     PageImage& scratch);

}  // namespace columnar
