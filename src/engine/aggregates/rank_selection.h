#pragma once

// Finds the record of a given rank in a ValueList without sorting it, and in bounded memory. Each
// pass keeps only what lies between two sampled records that very probably enclose the one that is
// sought.

#include <string>

#include "engine/aggregates/held_values.h"
#include "engine/aggregates/value_list.h"

namespace columnar {

// Records of eight bytes, in the order of signed integers.
int64_t SelectInteger(const ValueList& list, uint64_t rank, const ValueSpace& space);

// Records that are a sized key and a sized value. Gives the value, or the key if that is empty.
std::string SelectKeyed(const ValueList& list, uint64_t rank, HeldKeyOrder order,
                        const ValueSpace& space);

}  // namespace columnar
