#pragma once

#include "encoding/strings.h"

namespace columnar {

// Decimal numbers as the integers that they spell, and the width to which zeros pad them. Writes
// nothing and returns false unless every string is such a number.
bool TryEncodeDigits(StringList values, Encoder& out);
void DecodeDigits(ByteReader& in, uint32_t count, Wanted wanted, Column& out);

}  // namespace columnar
