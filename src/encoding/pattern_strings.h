#pragma once

// Log lines as patterns and fields. Lines with the same constant text make a group, which stores
// that text once and each field as a column of its own: numbers as integers, ids as bytes. That is
// smaller than compressing the lines, and one line can be read without the other groups.

#include "base/text_hints.h"
#include "encoding/strings.h"

namespace columnar {

// How a field's values are stored. The numbers are stored.
enum class FieldForm : uint8_t {
  kWords = 0,   // codes for a few strings that lie among the constant text
  kDigits = 1,  // the others are columns, and this says which characters can occur in them
  kHex = 2,     // hexadecimal digits of either case, and dashes
  kText = 3,
};

// For kDigits and kHex.
inline std::string_view AlphabetOf(FieldForm form) {
  return form == FieldForm::kHex ? "0123456789abcdefABCDEF-" : "0123456789";
}

// Writes nothing and returns false if the strings follow no patterns, or plain ones are smaller.
bool TryEncodePatterns(StringList values, Encoder& out);

void DecodePatterns(ByteReader& in, uint32_t count, Wanted wanted, Column& out);
// The same, but quicker: the entries are left in the order of their groups, and `line_of` names the
// entry of each wanted string.
void DecodePatternsByGroup(ByteReader& in, uint32_t count, Wanted wanted, Column& out,
                           Buffer<uint16_t>& line_of);

// A dictionary of the strings' outlines, in which 0 may stand for a UUID, or for ASCII letters and
// digits that have a digit among them.
void DecodePatternOutlines(ByteReader& in, uint32_t count, Column& out);

// Gives the positions of every string that contains `needle`, and of some others, without building
// the strings.
void SearchPatterns(ByteReader& in, uint32_t count, Needle needle, Buffer<uint16_t>& positions);

}  // namespace columnar
