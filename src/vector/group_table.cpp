#include "vector/group_table.h"

#include <bit>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "vector/column_access.h"

namespace columnar {
namespace {

uint64_t BitsAt(const Column& column, uint32_t row) {
  return IsFloat(column.kind) ? std::bit_cast<uint64_t>(column.FloatAt(row))
                              : column.IntegerAt(row);
}

uint32_t HashKeys(KeyColumns keys, uint32_t row) {
  uint64_t hash = 0;
  for (const Column* key : keys) {
    if (key->IsNull(row)) {
      hash = hash * 31 + 1;
    } else if (IsBytes(key->kind)) {
      const std::string_view value = key->BytesAt(row);
      hash = XXH3_64bits_withSeed(value.data(), value.size(), hash);
    } else {
      const uint64_t bits = BitsAt(*key, row);
      hash = XXH3_64bits_withSeed(&bits, sizeof bits, hash);
    }
  }
  return hash;
}

}  // namespace

GroupId GroupTable::FindOrAdd(KeyColumns keys, uint32_t row) {
  const uint32_t hash = HashKeys(keys, row);
  Slot& slot = slots_[Probe(keys, row, hash)];
  if (slot.group != kNoGroup) return slot.group;
  keys_.resize(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    if (size_ == 0) keys_[i].Reset(keys[i]->kind);
    if (IsBytes(keys[i]->kind)) CheckRoomFor(keys_[i], keys[i]->BytesAt(row).size());
    keys_[i].AppendFrom(*keys[i], row);
  }
  slot = {hash, size_++};
  if (size_t{size_} * 2 > slots_.size()) Grow();
  return size_ - 1;
}

GroupId GroupTable::Find(KeyColumns keys, uint32_t row) const {
  return slots_[Probe(keys, row, HashKeys(keys, row))].group;
}

size_t GroupTable::MemoryBytes() const {
  size_t bytes = slots_.size() * sizeof(Slot);
  for (const Column& key : keys_) bytes += key.MemoryBytes();
  return bytes;
}

size_t GroupTable::Probe(KeyColumns keys, uint32_t row, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t place = hash & mask;; place = (place + 1) & mask) {
    const Slot& slot = slots_[place];
    if (slot.group == kNoGroup || (slot.hash == hash && HasKeys(slot.group, keys, row))) {
      return place;
    }
  }
}

bool GroupTable::HasKeys(GroupId group, KeyColumns keys, uint32_t row) const {
  for (size_t i = 0; i < keys.size(); ++i) {
    const Column& stored = keys_[i];
    const Column& sought = *keys[i];
    if (stored.IsNull(group) != sought.IsNull(row)) return false;
    if (sought.IsNull(row)) continue;
    if (IsBytes(stored.kind) ? stored.BytesOfEntry(group) != sought.BytesAt(row)
                             : BitsAt(stored, group) != BitsAt(sought, row)) {
      return false;
    }
  }
  return true;
}

void GroupTable::Grow() {
  Buffer<Slot> grown(slots_.size() * 2, Slot{});
  const size_t mask = grown.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.group == kNoGroup) continue;
    size_t place = slot.hash & mask;
    while (grown[place].group != kNoGroup) place = (place + 1) & mask;
    grown[place] = slot;
  }
  slots_.swap(grown);
}

}  // namespace columnar
