#include "vector/kernels/text_encoding.h"

#include <algorithm>
#include <cstring>

#include "base/byte_reader.h"
#include "base/cancel.h"

namespace columnar {
namespace {

bool IsAsciiWord(const char* bytes) {
  return (LoadUnaligned<uint64_t>(bytes) & 0x8080808080808080) == 0;
}

}  // namespace

size_t FindText(std::string_view text, size_t from, std::string_view needle) {
  // The SIMD search may compare the whole needle at each place.
  constexpr size_t kLongestForSimd = 256;
  constexpr size_t kStretch = size_t{1} << 20;
  if (needle.size() == 1) return text.find(needle[0], from);
  if (from >= text.size()) return kNowhere;
  if (needle.size() > kLongestForSimd) {
    const void* found = memmem(&text[from], text.size() - from, needle.data(), needle.size());
    return found == nullptr ? kNowhere : static_cast<const char*>(found) - text.data();
  }
  for (; from + kStretch < text.size(); from += kStretch) {
    const size_t found =
        simd::FindSubstring(text.substr(0, from + kStretch + needle.size()), from, needle);
    if (found != kNowhere) return found;
    CheckForCancel();
  }
  return simd::FindSubstring(text, from, needle);
}

size_t TextEncoding::Forward(std::string_view text, size_t at, size_t characters) const {
  if (characters >= text.size() - at) return text.size();
  if (!is_utf8) return at + characters;
  while (characters > 0 && at < text.size()) {
    if (text.size() - at >= sizeof(uint64_t) && IsAsciiWord(&text[at])) {
      const size_t step = std::min(characters, sizeof(uint64_t));
      at += step;
      characters -= step;
    } else {
      at = Next(text, at);
      --characters;
    }
  }
  return at;
}

size_t TextEncoding::Back(std::string_view text, size_t at, size_t characters) const {
  if (characters >= at) return 0;
  for (; characters > 0 && at > 0; --characters) at = Previous(text, at);
  return at;
}

}  // namespace columnar
