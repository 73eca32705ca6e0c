#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/column.h"
#include "vector/key_combiner.h"

namespace columnar {

using GroupId = uint32_t;

// Numbers the distinct combinations of keys from zero, a batch at a time. It serves grouping,
// DISTINCT and joins. Keys are as for HashKeys, and NULL equals NULL.
class KeyTable {
 public:
  static constexpr GroupId kNoGroup = UINT32_MAX;

  explicit KeyTable(const std::vector<ValueKind>& kinds);

  // Both set `groups` for each place in `rows`. Any number of threads may Find at once.
  void FindOrAdd(KeyColumns keys, Rows rows, GroupId* groups);
  void Find(KeyColumns keys, Rows rows, GroupId* groups) const;

  uint32_t size() const { return hashes_.size(); }
  // A flat column with a row for each group.
  const Column& key(size_t index) const { return keys_[index]; }
  const std::vector<Column>& keys() const { return keys_; }
  const Buffer<uint64_t>& hashes() const { return hashes_; }

  // Makes room for so many groups in all.
  void Reserve(size_t groups);
  // Forgets the groups, and keeps the memory.
  void Clear();
  size_t MemoryBytes() const;
  // Of that, the slots that only earlier groups needed.
  size_t SpareBytes() const {
    return (slots_.size() - std::min(SlotsFor(size()), slots_.size())) * sizeof(Slot);
  }
  // What its slots would grow by if it took so many more groups.
  size_t SlotBytesFor(size_t more) const {
    return (SlotsFor(size() + more) - std::min(SlotsFor(size() + more), slots_.size())) *
           sizeof(Slot);
  }

  // Since Clear: the lookups, and those that found a group in the older half of the table.
  uint64_t lookups() const { return lookups_; }
  uint64_t old_finds() const { return old_finds_; }

 private:
  struct Slot {
    uint32_t tag = 0;  // of the hash; its low bits are the slot's home
    GroupId group = kNoGroup;
  };

  static size_t SlotsFor(size_t groups);
  void FindOrAddStep(KeyColumns keys, Rows rows, std::span<const uint64_t> sought, GroupId* groups);
  // Lists those `places` in `rows` whose group has other keys.
  void FindMismatches(KeyColumns keys, Rows rows, const GroupId* groups, Rows places,
                      Selection& mismatches) const;
  // The slot that holds the row's group, or else the free one where it belongs.
  size_t ProbeOne(KeyColumns keys, uint32_t row, uint64_t hash) const;
  // Sorts the places into those whose first slot has their tag, whose end it returns, and the
  // others.
  uint16_t* LookAtHomes(std::span<const uint64_t> hashes, GroupId* groups, Selection& candidates,
                        Selection& others) const;

  std::vector<Column> keys_;
  Buffer<uint64_t> hashes_;
  Buffer<Slot> slots_;
  uint64_t lookups_ = 0;
  uint64_t old_finds_ = 0;
  Buffer<uint64_t> sought_;
  Selection added_;
  Selection candidates_;
  Selection others_;
};

}  // namespace columnar
