#pragma once

// Log lines as patterns and fields. Lines with the same constant text make a group, which stores
// that text once and each field as a column of its own: numbers as integers, ids as bytes. That is
// smaller than compressing the lines, and one line can be read without the other groups.

#include "encoding/strings.h"

namespace columnar {

// How a field's values are stored. The numbers are stored.
enum class FieldForm : uint8_t {
  kWords = 0,   // codes for a few strings that lie among the constant text
  kDigits = 1,  // the others are columns, and this says which characters can occur in them
  kHex = 2,     // hexadecimal digits of either case, and dashes
  kText = 3,
};

// Writes nothing and returns false if the strings follow no patterns, or plain ones are smaller.
bool TryEncodePatterns(StringList values, Encoder& out);

void DecodePatterns(ByteReader& in, uint32_t count, Wanted wanted, Column& out);

// Gives the positions of every string that contains `needle`, and of some others, without building
// the strings.
void SearchPatterns(ByteReader& in, uint32_t count, std::string_view needle,
                    Buffer<uint16_t>& positions);

}  // namespace columnar
