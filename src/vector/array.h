#pragma once

// PostgreSQL's arrays (see its utils/array.h) as a Column holds them, without a varlena header.

#include <cstdint>
#include <span>
#include <string_view>

#include "base/column.h"

namespace columnar {

struct ElementType {
  uint32_t id = 0;        // the type's OID
  int16_t length = 0;     // as pg_type.typlen, but never -2
  uint8_t alignment = 1;  // in bytes
  ValueKind kind = ValueKind::kInteger;
};

// Appends to a flat column a list of some rows of `values`.
void AppendArray(const ElementType& type, const Column& values, std::span<const uint32_t> rows,
                 Column& out);

// Appends to a flat column the elements of an array of any dimensions. Raises kDataCorrupted if it
// is malformed.
void AppendElements(const ElementType& type, std::string_view array, Column& out);

}  // namespace columnar
