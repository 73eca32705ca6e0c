#include "text/substring_sieve.h"

#include <array>
#include <bit>
#include <cstring>

#include "text/character_set.h"

namespace columnar {
namespace {

// Log lines are too short to gain from wider vectors than every CPU has.
using SixteenBytes = uint8_t __attribute__((vector_size(16)));

constexpr uint8_t kCaseBit = 0x20;

SixteenBytes LoadSixteen(const char* at) {
  SixteenBytes bytes;
  std::memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

// Whether `test` sets a top bit at any of `places`, which are at least sixteen.
template <typename Test>
bool AnyTopBit(size_t places, Test test) {
  SixteenBytes bits = test(places - sizeof bits);
  for (size_t at = 0; at + sizeof bits < places; at += sizeof bits) bits |= test(at);
  const auto words = std::bit_cast<std::array<uint64_t, 2>>(bits);
  return ((words[0] | words[1]) & 0x8080808080808080) != 0;
}

}  // namespace

SubstringSieve::SubstringSieve(const std::vector<std::string>& strings) {
  // More of them cost as much as tokenizing.
  constexpr size_t kMostProbes = 6;
  for (const std::string& string : strings) {
    if ((CharactersOf(string) & kNonAsciiCharacters) != 0) continue;
    if (string.empty() || probes_.size() == kMostProbes) return;
    const auto byte_at = [&](size_t at) { return static_cast<uint8_t>(string[at] | kCaseBit); };
    const size_t size = string.size();
    probes_.push_back({size, byte_at(0), byte_at(size / 2), byte_at(size - 1)});
  }
  is_open_ = false;
}

bool SubstringSieve::MayHold(std::string_view text) const {
  if (is_open_ || text.size() < sizeof(SixteenBytes)) return true;
  const char* bytes = text.data();
  for (const Probe& probe : probes_) {
    if (text.size() < probe.size - 1 + sizeof(SixteenBytes)) return true;
    const auto agrees_at = [&](size_t at) {
      return std::bit_cast<SixteenBytes>(
          ((LoadSixteen(bytes + at) | kCaseBit) == probe.first) &
          ((LoadSixteen(bytes + at + probe.size / 2) | kCaseBit) == probe.middle) &
          ((LoadSixteen(bytes + at + probe.size - 1) | kCaseBit) == probe.last));
    };
    if (AnyTopBit(text.size() - probe.size + 1, agrees_at)) return true;
  }
  // Beyond ASCII, case is no single bit, and the Kelvin sign is a capital k.
  return AnyTopBit(text.size(), [bytes](size_t at) { return LoadSixteen(bytes + at); });
}

}  // namespace columnar
