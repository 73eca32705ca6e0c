#include "engine/hash/key_table.h"

#include <bit>

#include "base/byte_reader.h"
#include "engine/hash/key_hash.h"
#include "engine/rows/gather.h"

namespace columnar {
namespace {

// Room is made for a step's rows in advance, so small steps keep a small table small.
constexpr size_t kStepRows = 1024;

bool HaveSameBytes(std::string_view left, std::string_view right) {
  const size_t size = left.size();
  if (size != right.size()) return false;
  // Ids are mostly of these sizes, and a call would cost more than comparing them.
  constexpr size_t kWord = sizeof(uint64_t);
  if (size <= kWord || size > 4 * kWord) return EqualWithSlack(left, right);
  const auto difference = [&](size_t at) {
    return LoadUnaligned<uint64_t>(left.data() + at) ^ LoadUnaligned<uint64_t>(right.data() + at);
  };
  const size_t last = size - kWord;
  return (difference(0) | difference(std::min(kWord, last)) |
          difference(std::min(2 * kWord, last)) | difference(last)) == 0;
}

bool HaveSameKey(const Column& stored, GroupId group, const Column& sought, uint32_t row) {
  if (stored.IsNull(group) || sought.IsNull(row)) return stored.IsNull(group) == sought.IsNull(row);
  return IsBytes(stored.kind) ? HaveSameBytes(stored.BytesOfEntry(group), sought.BytesAt(row))
                              : stored.integers[group] == sought.IntegerAt(row);
}

}  // namespace

KeyTable::KeyTable(const std::vector<ValueKind>& kinds) : slots_(16, Slot{}) {
  ResetColumns(kinds, keys_);
}

// It has no branch that depends on the data, so that many misses of the cache overlap.
uint16_t* KeyTable::LookAtHomes(std::span<const uint64_t> hashes, GroupId* groups,
                                Selection& candidates, Selection& others) const {
  candidates.resize(hashes.size());
  others.resize(hashes.size());
  uint16_t* candidate = candidates.data();
  uint16_t* other = others.data();
  const Slot* slots = slots_.data();
  const size_t mask = slots_.size() - 1;
  const uint64_t* sought = hashes.data();
  for (size_t place = 0, count = hashes.size(); place < count; ++place) {
    const auto tag = static_cast<uint32_t>(sought[place]);
    const Slot slot = slots[tag & mask];
    const size_t is_found = size_t{slot.tag == tag} & size_t{slot.group != kNoGroup};
    groups[place] = slot.group;
    *candidate = *other = place;
    candidate += is_found;
    other += 1 - is_found;
  }
  others.resize(other - others.data());
  return candidate;
}

void KeyTable::FindOrAdd(KeyColumns keys, Rows rows, GroupId* groups) {
  HashKeys(keys, rows, sought_);
  for (size_t first = 0; first < rows.size(); first += kStepRows) {
    const size_t count = std::min(kStepRows, rows.size() - first);
    FindOrAddStep(keys, rows.subspan(first, count), std::span(sought_).subspan(first, count),
                  groups + first);
  }
}

// A slot with the right tag is taken for the row's group. Keys are compared afterwards, a column at
// a time, and the rare row for which that was wrong is looked up again.
void KeyTable::FindOrAddStep(KeyColumns keys, Rows rows, std::span<const uint64_t> sought,
                             GroupId* groups) {
  Reserve(size() + rows.size());
  const uint32_t known = size();
  hashes_.resize(known + rows.size());
  added_.resize(rows.size());
  Slot* slots = slots_.data();
  const size_t mask = slots_.size() - 1;
  uint16_t* candidate = LookAtHomes(sought, groups, candidates_, others_);
  uint16_t* added = added_.data();
  GroupId next = known;
  for (const uint16_t place : others_) {
    const uint64_t hash = sought[place];
    const auto tag = static_cast<uint32_t>(hash);
    size_t at = tag & mask;
    while (slots[at].group != kNoGroup && slots[at].tag != tag) at = (at + 1) & mask;
    if (slots[at].group == kNoGroup) {
      hashes_[next] = hash;
      slots[at] = {tag, next++};
      *added++ = rows[place];
    } else {
      *candidate++ = place;
    }
    groups[place] = slots[at].group;
  }
  uint64_t old_finds = 0;
  for (size_t place = 0; place < rows.size(); ++place)
    old_finds += groups[place] < known / 2 ? 1 : 0;
  lookups_ += rows.size();
  old_finds_ += old_finds;
  hashes_.resize(next);
  for (size_t i = 0; i < keys.size(); ++i)
    AppendRows(*keys[i], Rows(added_.data(), added), keys_[i]);

  Selection mismatches;
  FindMismatches(keys, rows, groups, Rows(candidates_.data(), candidate), mismatches);
  for (const uint16_t place : mismatches) {
    Slot& slot = slots_[ProbeOne(keys, rows[place], sought[place])];
    if (slot.group == kNoGroup) {
      slot = {static_cast<uint32_t>(sought[place]), size()};
      hashes_.push_back(sought[place]);
      for (size_t i = 0; i < keys.size(); ++i)
        AppendRows(*keys[i], rows.subspan(place, 1), keys_[i]);
    }
    groups[place] = slot.group;
  }
}

void KeyTable::Find(KeyColumns keys, Rows rows, GroupId* groups) const {
  Buffer<uint64_t> sought;
  HashKeys(keys, rows, sought);
  Selection candidates;
  Selection others;
  uint16_t* candidate = LookAtHomes(sought, groups, candidates, others);
  const Slot* slots = slots_.data();
  const size_t mask = slots_.size() - 1;
  for (const uint16_t place : others) {
    const auto tag = static_cast<uint32_t>(sought[place]);
    size_t at = tag & mask;
    while (slots[at].group != kNoGroup && slots[at].tag != tag) at = (at + 1) & mask;
    groups[place] = slots[at].group;
    if (slots[at].group != kNoGroup) *candidate++ = place;
  }
  Selection mismatches;
  FindMismatches(keys, rows, groups, Rows(candidates.data(), candidate), mismatches);
  for (const uint16_t place : mismatches) {
    groups[place] = slots_[ProbeOne(keys, rows[place], sought[place])].group;
  }
}

void KeyTable::FindMismatches(KeyColumns keys, Rows rows, const GroupId* groups, Rows places,
                              Selection& mismatches) const {
  for (size_t i = 0; i < keys.size(); ++i) {
    const Column& stored = keys_[i];
    const Column& sought = *keys[i];
    const auto check = [&](auto&& is_same) {
      for (const uint16_t place : places) {
        if (!is_same(groups[place], rows[place])) [[unlikely]] {
          mismatches.push_back(place);
        }
      }
    };
    if (!stored.nulls.empty() || !sought.nulls.empty()) {
      check([&](GroupId group, uint16_t row) { return HaveSameKey(stored, group, sought, row); });
    } else if (IsBytes(stored.kind)) {
      check([&](GroupId group, uint16_t row) {
        return HaveSameBytes(stored.BytesOfEntry(group), sought.BytesAt(row));
      });
    } else {
      check([&](GroupId group, uint16_t row) {
        return stored.integers[group] == sought.IntegerAt(row);
      });
    }
  }
}

size_t KeyTable::ProbeOne(KeyColumns keys, uint32_t row, uint64_t hash) const {
  const size_t mask = slots_.size() - 1;
  for (size_t at = hash & mask;; at = (at + 1) & mask) {
    const Slot slot = slots_[at];
    if (slot.group == kNoGroup) return at;
    bool is_same = slot.tag == static_cast<uint32_t>(hash);
    for (size_t i = 0; is_same && i < keys.size(); ++i) {
      is_same = HaveSameKey(keys_[i], slot.group, *keys[i], row);
    }
    if (is_same) return at;
  }
}

size_t KeyTable::SlotsFor(size_t groups) {
  // Collisions cost more than room does, while the slots stay in a core's cache.
  constexpr size_t kCachedSlots = 16384;
  return std::bit_ceil(std::max(groups * 2, std::min(groups * 4, kCachedSlots)));
}

void KeyTable::Reserve(size_t groups) {
  const size_t count = SlotsFor(groups);
  if (count <= slots_.size()) return;
  Buffer<Slot>().swap(slots_);
  ReserveLarge(slots_, count);
  slots_.assign(count, Slot{});
  for (GroupId group = 0; group < size(); ++group) {
    constexpr GroupId kAhead = 16;
    __builtin_prefetch(&slots_[hashes_[std::min(group + kAhead, size() - 1)] & (count - 1)]);
    size_t at = hashes_[group] & (count - 1);
    while (slots_[at].group != kNoGroup) at = (at + 1) & (count - 1);
    slots_[at] = {static_cast<uint32_t>(hashes_[group]), group};
  }
}

void KeyTable::Clear() {
  // Slots that were mostly unused would be cleared, and counted, again and again.
  if (slots_.size() > 2 * SlotsFor(size() + kStepRows))
    Buffer<Slot>(SlotsFor(size() + 1)).swap(slots_);
  std::fill(slots_.begin(), slots_.end(), Slot{});
  hashes_.clear();
  for (Column& key : keys_) key.Reset(key.kind);
  lookups_ = old_finds_ = 0;
}

size_t KeyTable::MemoryBytes() const {
  return slots_.size() * sizeof(Slot) + hashes_.size() * sizeof(uint64_t) + BytesOfColumns(keys_);
}

}  // namespace columnar
