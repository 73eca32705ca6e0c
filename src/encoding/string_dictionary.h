#pragma once

#include "base/column.h"
#include "encoding/encoding.h"

namespace columnar {

// Makes `out` a dictionary column with the rows of the bytes column `column`, and distinct entries
// in order of first use. Gives up early, and returns false, unless an entry serves at least
// `rows_per_entry` rows on average.
bool TryBuildDictionary(const Column& column, uint32_t rows_per_entry, Column& out);

// The entries of a dictionary column, then `codes`, which are those of its rows that are not NULL.
void EncodeStringDictionary(const Column& column, std::span<const uint16_t> codes, Encoder& out);
// Sets the entries and codes of `out`.
void DecodeStringDictionary(ByteReader& in, uint32_t count, Wanted wanted, Column& out);

}  // namespace columnar
