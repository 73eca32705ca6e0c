#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "text/part/part_bytes.h"
#include "text/part/token_terms.h"

namespace columnar::part {

// Numbers distinct terms from 0, in the order that they first appear. Every term handed to it must
// be followed by eight readable bytes.
class TermTable {
 public:
  TermTable();

  uint32_t size() const { return ends_.size() - 1; }
  // Up to four slots for each term, and two items to sort it.
  size_t MemoryBytes() const { return text_.size() + size() * size_t{100}; }
  std::string_view TermOf(uint32_t id) const {
    return {text_.data() + ends_[id], ends_[id + 1] - ends_[id]};
  }

  uint32_t Intern(std::string_view term) {
    const Key key = KeyOf(term);
    const uint32_t tag = TagOf(term, key);
    for (size_t index = key.hash & mask_;; index = (index + 1) & mask_) {
      const Slot& slot = slots_[index];
      if (slot.head == key.head && slot.tag == tag &&
          (term.size() <= sizeof key.head || TermOf(slot.id) == term)) {
        return slot.id;
      }
      if (slot.tag == 0) return Insert(index, term, key);
    }
  }

  // Every id, in the byte order of the terms.
  Buffer<uint32_t> SortedIds() const;

 private:
  struct Key {
    uint64_t head;
    uint64_t hash;
  };

  // A term of up to eight bytes is recognised from its slot alone.
  struct Slot {
    uint64_t head;
    uint32_t tag;  // 0 if empty
    uint32_t id;
  };

  static uint64_t Mix(uint64_t value) {
    const __uint128_t product = static_cast<__uint128_t>(value) * 0x9E3779B97F4A7C15;
    return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
  }

  Key KeyOf(std::string_view term) const {
    const uint64_t head = HeadOf(term);
    uint64_t hash = Mix(head ^ (seed_ + term.size() * 0xC2B2AE3D27D4EB4F));
    for (size_t at = 8; at < term.size(); at += 8) {
      hash = Mix(hash ^ LoadUnaligned<uint64_t>(term.data() + std::min(at, term.size() - 8)));
    }
    return {head, hash};
  }

  static uint32_t TagOf(std::string_view term, Key key) {
    return term.size() <= sizeof key.head ? term.size() + 1 : key.hash >> 32 | 0x80000000;
  }

  uint32_t Insert(size_t index, std::string_view term, Key key);
  void Grow();

  // Unknown to whoever writes the logs, who could otherwise choose terms that collide.
  uint64_t seed_;
  size_t mask_;
  Buffer<Slot> slots_;
  Buffer<char> text_;
  Buffer<uint32_t> ends_;
};

}  // namespace columnar::part
