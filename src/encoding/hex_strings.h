#pragma once

#include "encoding/strings.h"

namespace columnar {

// Hexadecimal ids of one length and case, or UUIDs, as the bytes that they spell. A few strings of
// any other form may be among them. Writes nothing and returns false if there are more.
bool TryEncodeHex(StringList values, Encoder& out);
void DecodeHex(ByteReader& in, uint32_t count, Wanted wanted, Column& out);
// Whether the strings are all UUIDs. It reads only the start of them.
bool HasOnlyUuids(ByteReader in, uint32_t count);

}  // namespace columnar
