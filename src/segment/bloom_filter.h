#pragma once

#include <cstdint>
#include <string_view>

#include "base/column.h"

namespace columnar {

// The hash by which a value of each kind is looked up in a bloom filter.
uint64_t BloomHashOfInteger(int64_t value);
uint64_t BloomHashOfFloat(double value);  // the same for -0 and 0, and for every NaN
uint64_t BloomHashOfBytes(std::string_view value);

// Appends a filter that holds every value of `column`.
void BuildBloomFilter(const Column& column, Buffer<char>& out);

bool BloomFilterMayContain(std::string_view filter, uint64_t hash);

}  // namespace columnar
