#pragma once

// The encodings' inner loops, compiled for each instruction set and chosen at run time.

#include <cstddef>
#include <cstdint>
#include <span>

namespace columnar {

// Bits are packed in groups, as rows of 64 bytes: 32 lanes of 16-bit words for narrow values, and 8
// of 64-bit words for the others. Values are dealt to the lanes in turn, and each lane fills its
// words from the low bit up. Vectors of any size unpack that with shifts alone.
inline constexpr size_t kPackGroupValues = 512;
inline constexpr int kMaxNarrowWidth = 16;

// These keep the low `width` bits (1 to 64) of each value less `base`, and add `base` back.
void PackGroups(const int64_t* values, size_t groups, int64_t base, int width, char* out);
void UnpackGroups(const char* packed, size_t groups, int64_t base, int width, int64_t* out);
void UnpackGroups(const char* packed, size_t groups, int64_t base, int width, uint16_t* out);
void UnpackGroups(const char* packed, size_t groups, int64_t base, int width, uint8_t* out);

// Replaces each value with the wrapped sum of `start` and the values up to it.
void AccumulateIntegers(std::span<int64_t> values, int64_t start);

struct IntegerSummary {
  int64_t min = INT64_MAX;
  int64_t max = INT64_MIN;
  int64_t wrapped_sum = 0;
};
IntegerSummary SummarizeIntegers(std::span<const int64_t> values);

// The greatest value, or 0 of none.
uint16_t GreatestOf(std::span<const uint16_t> values);
uint8_t GreatestOf(std::span<const uint8_t> values);

size_t CountEqual(std::span<const uint8_t> values, uint8_t value);

// Replaces each value with 0 if it is `value`, and with 1 otherwise.
void FlagUnequal(std::span<uint8_t> values, uint8_t value);

// out[i] = table[codes[i]].
void LookUpBytes(std::span<const uint16_t> codes, std::span<const uint8_t> table, uint8_t* out);

// The index of the first match, or the size.
size_t FindEqual(std::span<const uint64_t> values, uint64_t value);

// out[i] = digits[i] / power, for digits below 2^51 in magnitude.
void DivideDigits(std::span<const int64_t> digits, double power, double* out);
// out[i] = float(digits[i] * fraction), likewise.
void MultiplyDigitsAsFloat(std::span<const int64_t> digits, double fraction, double* out);

// Sets bit i of `words` if character i is an ASCII letter or digit or is not ASCII, and bit i of
// `digits` if it is a digit. Works in steps of 64 characters, so `text` must have slack.
void ClassifyCharacters(const char* text, size_t size, uint64_t* words, uint64_t* digits);

// Two digits make a byte, the high half first. `ten` is 'a' or 'A'. Parsing returns whether every
// character was a digit.
bool ParseHexDigits(const char* digits, size_t bytes, char ten, char* out);
void FormatHexDigits(const char* binary, size_t bytes, char ten, char* out);

}  // namespace columnar
