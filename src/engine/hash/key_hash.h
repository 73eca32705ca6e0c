#pragma once

#include <cstdint>

#include "vector/key_combiner.h"

namespace columnar {

// Gives a hash for each place in `rows`. Keys are integers or bytes, and equal only if those are;
// see keys/normal_keys.h. A hash does not depend on whether a column is a dictionary.
void HashKeys(KeyColumns keys, Rows rows, Buffer<uint64_t>& hashes);

}  // namespace columnar
