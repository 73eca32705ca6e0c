#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "summary/state_memory.h"

namespace columnar {

// Spreads every bit of `value` over the whole word, one to one. Stored sketches depend on it.
constexpr uint64_t ScrambleBits(uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

// A count for each key. It starts small,
// because a query may have millions of groups with a few values each.
class CountTable {
 public:
  struct Entry {
    uint64_t key;
    uint64_t count;  // 0 marks a free slot
  };

  // `count` must be positive.
  void Add(uint64_t key, uint64_t count, StateMemory& memory) {
    COLUMNAR_ASSERT(count > 0);
    if (size_ >= capacity_ - capacity_ / 4) Grow(memory);
    Entry& entry = SlotFor(key);
    if (entry.count == 0) ++size_;
    entry = {key, entry.count + count};
  }

  template <typename Visit>
  void ForEach(Visit&& visit) const {
    for (const Entry& entry : std::span(slots_, capacity_)) {
      if (entry.count != 0) visit(entry);
    }
  }

  // A copy in key order.
  Buffer<Entry> Sorted() const {
    Buffer<Entry> sorted;
    sorted.reserve(size_);
    ForEach([&](const Entry& entry) { sorted.push_back(entry); });
    std::sort(sorted.begin(), sorted.end(),
              [](const Entry& a, const Entry& b) { return a.key < b.key; });
    return sorted;
  }

  void Clear(StateMemory& memory) {
    FreeIn(memory, slots_, capacity_);
    *this = {};
  }

  uint32_t size() const { return size_; }

 private:
  Entry& SlotFor(uint64_t key) {
    // The capacity salts the hash: copying one table into a smaller one would cluster otherwise.
    uint64_t slot = ScrambleBits(key + capacity_);
    while (true) {
      Entry& entry = slots_[slot++ & (capacity_ - 1)];
      if (entry.count == 0 || entry.key == key) return entry;
    }
  }

  void Grow(StateMemory& memory) {
    CountTable old = *this;
    const uint32_t capacity = std::max(4U, capacity_ * 2);
    slots_ = AllocateIn<Entry>(memory, capacity);
    std::fill_n(slots_, capacity, Entry{});
    capacity_ = capacity;
    old.ForEach([&](const Entry& entry) { SlotFor(entry.key) = entry; });
    old.Clear(memory);
  }

  Entry* slots_ = nullptr;
  uint32_t capacity_ = 0;
  uint32_t size_ = 0;
};

}  // namespace columnar
