#pragma once

#include <cstdint>
#include <vector>

#include "encoding/strings.h"

namespace columnar {

// Part of a string, as offsets into StringList::Joined().
struct TextRange {
  uint32_t begin;
  uint32_t end;
};

// Strings that have the same text before, between and after their fields.
struct StringGroup {
  uint32_t fields = 0;
  Buffer<uint16_t> members;
  Buffer<TextRange> ranges;  // each member's fields in turn
};

struct StringGroups {
  std::vector<StringGroup> groups;
  // The strings that are like too few others make the last group, whose one field is all of them.
  size_t unmatched_bytes = 0;
};

// A field is a whole word: a UUID, or a run of these characters.
inline bool IsWordCharacter(char c) {
  return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c & 0x80) != 0;
}

// Groups log lines by the statement that printed them, as far as their looks tell. Words with a
// digit are taken for fields; for lines that this leaves alone, all words are.
StringGroups FindStringGroups(StringList values);

}  // namespace columnar
