#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/column.h"
#include "segment/statistics.h"

namespace columnar {

// Object keys, outermost first: the path {"a", "b"} means doc -> 'a' -> 'b'. A step into anything
// but an object finds nothing, so the caller takes array subscripts from the value that it gets.
using JsonPath = std::span<const std::string>;

enum class JsonForm : uint8_t {
  kStrings,   // every value is a JSON string; the column is kBytes and holds their text
  kIntegers,  // every value is a number of scale 0; the column is kInteger
  kJsonb,     // anything else; the column is kJsonb and holds what the -> operator returns
};

inline ValueKind KindOfForm(JsonForm form) {
  if (form == JsonForm::kStrings) return ValueKind::kBytes;
  return form == JsonForm::kIntegers ? ValueKind::kInteger : ValueKind::kJsonb;
}

// The value at one path in each row of a block. The form may differ from block to block.
struct JsonValues {
  JsonForm form = JsonForm::kJsonb;
  // NULL where the document is NULL or lacks the path. JSON's null is a value, of form kJsonb.
  // In every form it may be flat or a dictionary.
  Column column;
};

// Describes the column that reading the path would give.
struct JsonPathStatistics {
  JsonForm form = JsonForm::kJsonb;
  BlockStatistics values;
};

// Finds `path` in decoded documents, of fewer than 65,536 rows, once for each dictionary entry.
void ExtractJsonPath(const Column& documents, JsonPath path, JsonValues& out);

}  // namespace columnar
