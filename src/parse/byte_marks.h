#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace columnar {

// Replaces `marks` with a bit for each byte of `text`, set if it is one of `wanted`. The last word
// is filled up with zeros. `text` lies in a Buffer.
void MarkBytes(std::string_view text, std::array<char, 3> wanted, Buffer<uint64_t>& marks);

size_t CountByte(std::string_view text, char wanted);

// How many bytes at the front are ASCII without a zero or, if allowed, whole UTF-8 characters.
size_t ValidTextBytes(std::string_view text, bool allows_utf8);

}  // namespace columnar
