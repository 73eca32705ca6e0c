#include "text/phrase.h"

#include <algorithm>

#include "base/assertion.h"
#include "base/cancel.h"

namespace columnar {

PhraseFinder::PhraseFinder(const Phrase& phrase) : slop_(phrase.slop) {
  std::vector<int32_t> last_slot_of_word;
  for (const uint32_t word : phrase.words) {
    if (word >= last_slot_of_word.size()) last_slot_of_word.resize(word + 1, -1);
    const auto slot = static_cast<int32_t>(slots_.size());
    slots_.push_back({word, phrase.ordered ? slot - 1 : last_slot_of_word[word], 0});
    last_slot_of_word[word] = slot;
  }
  positions_.resize(last_slot_of_word.size());
}

void PhraseFinder::ClearPositions() {
  for (Buffer<uint32_t>& positions : positions_) positions.clear();
}

// Slot i must lie in [start + i, start + i + slop]. Each takes the first position that it may; one
// that lands too far right shows that `start` must grow, and no slot then ever has to move left.
bool PhraseFinder::Occurs() {
  COLUMNAR_ASSERT(std::ranges::all_of(positions_, std::ranges::is_sorted));
  for (Slot& slot : slots_) slot.cursor = 0;
  const auto slot_count = static_cast<int64_t>(slots_.size());
  int64_t start = -slot_count;
  uint32_t restarts = 0;
  for (int64_t index = 0; index < slot_count;) {
    Slot& slot = slots_[index];
    int64_t first_allowed = start + index;
    if (slot.after >= 0)
      first_allowed = std::max(first_allowed, PositionOf(slots_[slot.after]) + 1);
    const Buffer<uint32_t>& positions = positions_[slot.word];
    while (slot.cursor < positions.size() && positions[slot.cursor] < first_allowed) ++slot.cursor;
    if (slot.cursor == positions.size()) return false;

    const int64_t least_start = PositionOf(slot) - index - slop_;
    if (least_start <= start) {
      ++index;
      continue;
    }
    start = least_start;
    index = index == 0 ? 1 : 0;
    if (++restarts % 4096 == 0) CheckForCancel();
  }
  return true;
}

}  // namespace columnar
