#pragma once

// lower and upper, under a collation that treats ASCII letters as the C locale does.

#include "vector/kernels/character_table.h"
#include "vector/kernels/function.h"
#include "vector/kernels/text_encoding.h"

namespace columnar {

enum class LetterCase : uint8_t { kLower, kUpper };

// `beyond_ascii` gives the bytes of a character's other case, the first one lowest, or 0 to leave
// the whole value to `fallback`.
ExpressionPtr MakeCaseChange(ExpressionPtr operand, LetterCase to, TextEncoding encoding,
                             CharacterTable beyond_ascii, FallbackPtr fallback);

}  // namespace columnar
