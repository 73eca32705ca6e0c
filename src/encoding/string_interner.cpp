#include "encoding/string_interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace columnar {
namespace {

constexpr size_t kInitialInternerSlots = 256;

}  // namespace

StringInterner::StringInterner() : slots_(kInitialInternerSlots, Slot{}) {}

uint32_t StringInterner::Intern(std::string_view value, uint32_t scope) {
  // The factor is odd, so equal strings have equal hashes only within one scope.
  const auto hash =
      static_cast<uint32_t>(XXH3_64bits(value.data(), value.size())) + scope * 0x9E3779B1U;
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  for (; slots_[at].number_plus_one != 0; at = (at + 1) & mask) {
    const uint32_t number = slots_[at].number_plus_one - 1;
    if (slots_[at].hash == hash && values_[number] == value) return number;
  }
  values_.push_back(value);
  slots_[at] = {hash, size()};
  if (values_.size() > slots_.size() / 2) Grow();
  return size() - 1;
}

void StringInterner::Grow() {
  Buffer<Slot> grown(slots_.size() * 4, Slot{});
  const size_t mask = grown.size() - 1;
  for (const Slot slot : slots_) {
    if (slot.number_plus_one == 0) continue;
    size_t at = slot.hash & mask;
    while (grown[at].number_plus_one != 0) at = (at + 1) & mask;
    grown[at] = slot;
  }
  slots_.swap(grown);
}

}  // namespace columnar
