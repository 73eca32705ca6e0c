#pragma once

// A block of jsonb documents, shredded: a tree with a node for each frequent key path, whose values
// are stored in a column for each type that occurs there. Rows with the same type at every node
// have the same "shape", so types are stored once for each shape.

#include <cstdint>
#include <string_view>
#include <vector>

#include "segment/segment_layout.h"

namespace columnar {

// What a row has at a node. The numbers are stored.
enum class JsonTag : uint8_t {
  kAbsent = 0,
  kString = 1,
  kInteger = 2,
  kDecimal = 3,  // two columns: digits, then scales
  kFalse = 4,
  kTrue = 5,
  kNull = 6,
  kOther = 7,           // an array, or a number that fits neither tag, as a document
  kObject = 8,          // all its keys are the node's children
  kObjectWithRest = 9,  // its other keys are in a document
  kWholeObject = 10,    // not taken apart, though it may have the children's keys
};
inline constexpr int kJsonTags = 11;

inline constexpr uint32_t BitOf(JsonTag tag) { return uint32_t{1} << static_cast<int>(tag); }

// Whether rows with this tag have a value in a column, and of which kind.
inline bool HasColumn(JsonTag tag) {
  return (BitOf(tag) & (BitOf(JsonTag::kAbsent) | BitOf(JsonTag::kFalse) | BitOf(JsonTag::kTrue) |
                        BitOf(JsonTag::kNull) | BitOf(JsonTag::kObject))) == 0;
}
inline ValueKind KindOfTag(JsonTag tag) {
  if (tag == JsonTag::kInteger || tag == JsonTag::kDecimal) return ValueKind::kInteger;
  return tag == JsonTag::kString ? ValueKind::kBytes : ValueKind::kJsonb;
}

// Deeper objects are stored whole.
inline constexpr uint32_t kMaxShreddedDepth = 8;

struct ShreddedNode {
  std::string_view key;
  uint32_t tags = 0;  // the bits of those that occur
  uint32_t first_child = 0;
  uint32_t children = 0;  // in jsonb's order of keys
  Chunk values;
  std::string_view statistics;  // as stored; only if the values are all strings or all integers

  bool HasOnly(JsonTag tag) const { return (tags & ~BitOf(JsonTag::kAbsent)) == BitOf(tag); }
};

// Offsets count from the directory's end.
struct ShreddedDirectory {
  uint32_t shapes = 0;
  Chunk shape_codes;
  std::vector<ShreddedNode> nodes;  // breadth first, from the root
};

void WriteShreddedDirectory(const ShreddedDirectory& directory, ByteWriter& out);
// The result points into the reader's bytes.
ShreddedDirectory ReadShreddedDirectory(ByteReader& in, uint32_t rows);

}  // namespace columnar
