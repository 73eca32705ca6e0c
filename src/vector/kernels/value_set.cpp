#include "vector/kernels/value_set.h"

#include <utility>

#include "segment/bloom_filter.h"
#include "vector/column_access.h"

namespace columnar {

std::optional<uint32_t> ValueSet::Find(std::string_view value) const {
  const Slot slot = slots_[SlotOf(value, BloomHashOfBytes(value))];
  return slot.is_free() ? std::nullopt : std::optional(slot.number);
}

uint32_t ValueSet::FindOrAdd(std::string_view value) {
  if (size() * size_t{2} >= slots_.size()) Grow();
  const uint32_t hash = BloomHashOfBytes(value);
  Slot& slot = slots_[SlotOf(value, hash)];
  if (slot.is_free()) {
    CheckRoomFor(values_, value.size());
    values_.AppendBytes(value);
    slot = {hash, size() - 1};
  }
  return slot.number;
}

void ValueSet::Clear() {
  constexpr size_t kFirstSlots = 16;
  slots_ = Buffer<Slot>(kFirstSlots, {});
  values_ = {};
  values_.Reset(ValueKind::kBytes);
}

size_t ValueSet::SlotOf(std::string_view value, uint32_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t place = hash & mask;; place = (place + 1) & mask) {
    const Slot slot = slots_[place];
    if (slot.is_free() || (slot.hash == hash && (*this)[slot.number] == value)) return place;
  }
}

void ValueSet::Grow() {
  const Buffer<Slot> old = std::exchange(slots_, Buffer<Slot>(slots_.size() * 2, {}));
  for (const Slot slot : old) {
    if (!slot.is_free()) slots_[SlotOf((*this)[slot.number], slot.hash)] = slot;
  }
}

}  // namespace columnar
