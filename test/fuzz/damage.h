#pragma once

#include <string_view>

#include "base/buffer.h"
#include "base/byte_reader.h"

namespace columnar::test {

// Reads `edits` as a list of positions and new bytes. Starting from sound data takes a fuzzer to
// every decoder at once, without a corpus.
inline void ApplyDamage(std::string_view edits, Buffer<char>& bytes) {
  for (; edits.size() >= 3; edits.remove_prefix(3)) {
    bytes[LoadUnaligned<uint16_t>(edits.data()) % bytes.size()] = edits[2];
  }
}

}  // namespace columnar::test
