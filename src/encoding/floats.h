#pragma once

#include <span>

#include "base/column.h"
#include "encoding/encoding.h"

namespace columnar {

// Floats that began as decimals are stored as their digits and one exponent, as in ALP (Afroozeh,
// Kuffo and Boncz, 2023); others as the integers that their bits spell. Every bit comes back.
// `kind` is kFloat32 or kFloat64.
void EncodeFloats(std::span<const double> values, ValueKind kind, Encoder& out);
void DecodeFloats(ByteReader& in, ValueKind kind, std::span<double> out);

}  // namespace columnar
