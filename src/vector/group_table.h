#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/column.h"
#include "vector/key_combiner.h"

namespace columnar {

using GroupId = uint32_t;

// Numbers the distinct combinations of key values, from zero. Values are the same only if their
// bytes are: whoever combines the groups must merge those that SQL finds equal, such as 0 and -0.
class GroupTable {
 public:
  static constexpr GroupId kNoGroup = UINT32_MAX;

  GroupId FindOrAdd(KeyColumns keys, uint32_t row);
  GroupId Find(KeyColumns keys, uint32_t row) const;

  uint32_t size() const { return size_; }
  // A flat column with a row for each group.
  const Column& key(size_t index) const { return keys_[index]; }

  size_t MemoryBytes() const;

 private:
  struct Slot {
    uint32_t hash = 0;
    GroupId group = kNoGroup;
  };

  // The slot that holds the row's group, or else the free one where it belongs.
  size_t Probe(KeyColumns keys, uint32_t row, uint32_t hash) const;
  bool HasKeys(GroupId group, KeyColumns keys, uint32_t row) const;
  void Grow();

  std::vector<Column> keys_;
  Buffer<Slot> slots_{16, Slot{}};
  uint32_t size_ = 0;
};

}  // namespace columnar
