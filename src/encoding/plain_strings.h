#pragma once

#include "encoding/strings.h"

namespace columnar {

// The lengths, then the bytes in compressed frames, so that reading a few strings costs few frames.
void EncodePlainStrings(StringList values, Encoder& out);
void DecodePlainStrings(ByteReader& in, uint32_t count, Wanted wanted, Column& out);

}  // namespace columnar
