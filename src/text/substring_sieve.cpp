#include "text/substring_sieve.h"

#include "text/character_set.h"
#include "text/readings.h"
#include "text/sixteen_bytes.h"

namespace columnar {
namespace {

constexpr uint8_t kCaseBit = 0x20;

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
  // That includes all text beyond ASCII, where case is no single bit.
  return MayHaveOtherReadings(text);
}

}  // namespace columnar
