#pragma once

// The loops that are compiled once for each instruction set and chosen at run time. Inputs must
// lie in a Buffer, because loads run past their end into its slack.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace columnar::simd {

enum class Level { kScalar, kSse4, kAvx2, kAvx512 };

// Caps the instruction set of every Highway kernel in the process. Other processors have two
// levels: kScalar, and their own vector instructions.
void CapLevel(Level level);
const char* LevelInUse();

// These write to `out`, which has room for `count`, each i in [begin, begin + count) whose value
// is inside [low, high] (or, with `inside` false, is not), and return how many there are.
size_t SelectIntegers(const int64_t* values, size_t begin, size_t count, int64_t low, int64_t high,
                      bool inside, uint16_t* out);
// NaN is inside no range.
size_t SelectFloats(const double* values, size_t begin, size_t count, double low, double high,
                    bool inside, uint16_t* out);
size_t SelectCode(const uint16_t* codes, size_t begin, size_t count, uint16_t code, bool equal,
                  uint16_t* out);

// Writes each i in [1, count) whose code differs from the one before.
size_t FindChanges(const uint8_t* codes, size_t count, uint16_t* out);
size_t FindChanges(const uint16_t* codes, size_t count, uint16_t* out);
size_t FindChanges(const int64_t* codes, size_t count, uint16_t* out);
// Writes each i in [1, count) whose row does not follow the one before.
size_t FindGaps(const uint16_t* rows, size_t count, uint16_t* out);
// The first i in [begin, end) whose value is outside [low, high]; or `end`.
size_t FindOutside(const int64_t* values, size_t begin, size_t end, int64_t low, int64_t high);

// Writes the numbers below `count` that are not among the ascending `missing`. It writes into the
// slack of `out`.
void CountWithout(const uint16_t* missing, size_t missing_count, size_t count, uint16_t* out);

// sums[i] += codes[i] * weight. It writes into the slack of `sums`.
void AddWeighted(const uint16_t* codes, uint16_t weight, size_t count, uint16_t* sums);

struct IntegerSummary {
  uint32_t count = 0;
  int64_t min = INT64_MAX;
  int64_t max = INT64_MIN;
  int64_t wrapped_sum = 0;
};

struct FloatSummary {
  uint32_t count = 0;
  double min = 0;  // meaningful only if `sum` is not NaN
  double max = 0;
  double sum = 0;  // added in an order that depends on the instruction set
};

// `nulls` may be null.
IntegerSummary SummarizeIntegers(const int64_t* values, const uint8_t* nulls, size_t count);
FloatSummary SummarizeFloats(const double* values, const uint8_t* nulls, size_t count);

// The first place at or after `from` where `needle`, which is not empty, occurs; or npos.
size_t FindSubstring(std::string_view text, size_t from, std::string_view needle);

// Copies, and changes the case of the letters from `first_letter`, which is 'A' or 'a'. It writes
// into the slack of `out`, and returns whether every byte was ASCII.
bool SwapAsciiCase(std::string_view text, char first_letter, char* out);

size_t CountUtf8Characters(std::string_view text);

}  // namespace columnar::simd
