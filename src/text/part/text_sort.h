#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "base/buffer.h"
#include "text/part/token_terms.h"

namespace columnar::part {

struct TextItem {
  uint64_t key;
  uint32_t text;  // a number by which the caller finds it
  uint32_t payload;
};

// Seven bytes and then how many are left, which sorts as the text does. Eight must be readable.
inline uint64_t SortKeyOf(std::string_view text) {
  return (__builtin_bswap64(HeadOf(text)) & ~uint64_t{0xFF}) | std::min<size_t>(text.size(), 8);
}

// A stable sort in byte order, of items whose keys are SortKeyOf their texts. Afterwards a key is
// zero if the item's text equals that of the one before.
void SortByText(Buffer<TextItem>& items, Buffer<TextItem>& scratch,
                const std::function<std::string_view(uint32_t)>& text_of);

}  // namespace columnar::part
