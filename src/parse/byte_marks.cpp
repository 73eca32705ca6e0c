#include "parse/byte_marks.h"

#include <unicode/utf8.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "parse/byte_marks.cpp"  // NOLINT(bugprone-suspicious-include)
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "base/simd_slack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace columnar::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using TextLanes = hn::CappedTag<int8_t, 64>;

void MarkWords(const int8_t* text, size_t words, std::array<char, 3> wanted, uint64_t* marks) {
  const TextLanes tag;
  const size_t lanes = hn::Lanes(tag);
  const auto first = hn::Set(tag, static_cast<int8_t>(wanted[0]));
  const auto second = hn::Set(tag, static_cast<int8_t>(wanted[1]));
  const auto third = hn::Set(tag, static_cast<int8_t>(wanted[2]));
  for (size_t word = 0; word < words; ++word, text += 64) {
    uint64_t bits = 0;
    for (size_t at = 0; at < 64; at += lanes) {
      const auto bytes = LoadPastEnd(tag, text + at);
      uint64_t found = 0;
      hn::StoreMaskBits(
          tag, hn::Or(hn::Or(hn::Eq(bytes, first), hn::Eq(bytes, second)), hn::Eq(bytes, third)),
          reinterpret_cast<uint8_t*>(&found));
      bits |= found << at;
    }
    marks[word] = bits;
  }
}

size_t CountTextBytes(const int8_t* text, size_t size, int8_t wanted) {
  const TextLanes tag;
  const size_t lanes = hn::Lanes(tag);
  size_t count = 0;
  size_t at = 0;
  for (; at + lanes <= size; at += lanes) {
    count += hn::CountTrue(tag, hn::Eq(hn::LoadU(tag, text + at), hn::Set(tag, wanted)));
  }
  return count + std::count(text + at, text + size, wanted);
}

size_t CountPositiveBytes(const int8_t* text, size_t size) {
  const TextLanes tag;
  const size_t lanes = hn::Lanes(tag);
  size_t at = 0;
  while (at + lanes <= size && hn::AllTrue(tag, hn::Gt(hn::LoadU(tag, text + at), hn::Zero(tag)))) {
    at += lanes;
  }
  while (at < size && text[at] > 0) ++at;
  return at;
}

}  // namespace columnar::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace columnar {

HWY_EXPORT(MarkWords);
HWY_EXPORT(CountTextBytes);
HWY_EXPORT(CountPositiveBytes);

void MarkBytes(std::string_view text, std::array<char, 3> wanted, Buffer<uint64_t>& marks) {
  marks.resize((text.size() + 63) / 64);
  HWY_DYNAMIC_DISPATCH(MarkWords)
  (reinterpret_cast<const int8_t*>(text.data()), marks.size(), wanted, marks.data());
  if (text.size() % 64 != 0) marks.back() &= (uint64_t{1} << text.size() % 64) - 1;
}

size_t CountByte(std::string_view text, char wanted) {
  return HWY_DYNAMIC_DISPATCH(CountTextBytes)(reinterpret_cast<const int8_t*>(text.data()),
                                              text.size(), static_cast<int8_t>(wanted));
}

size_t ValidTextBytes(std::string_view text, bool allows_utf8) {
  const auto* bytes = reinterpret_cast<const int8_t*>(text.data());
  size_t valid = 0;
  for (;;) {
    valid += HWY_DYNAMIC_DISPATCH(CountPositiveBytes)(bytes + valid, text.size() - valid);
    if (valid == text.size() || bytes[valid] == 0 || !allows_utf8) return valid;
    while (valid < text.size() && bytes[valid] < 0) {
      size_t next = valid;
      UChar32 character = 0;
      U8_NEXT(reinterpret_cast<const uint8_t*>(bytes), next, text.size(), character);
      if (character < 0) return valid;
      valid = next;
    }
  }
}

}  // namespace columnar
#endif
