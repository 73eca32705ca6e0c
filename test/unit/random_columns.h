#pragma once

// Seeded columns of many shapes, for the property tests of encodings and segments.

#include <bit>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "base/column.h"
#include "base/error.h"

namespace columnar::test {

using Random = std::mt19937_64;

inline std::vector<int64_t> RandomIntegers(Random& random, size_t count) {
  const uint64_t shape = random() % 9;
  const uint64_t mask = UINT64_MAX >> random() % 64;
  const uint64_t base = random() % 2 == 0 ? random() : 0;
  const uint64_t step = 1 + random() % 100000;
  const uint64_t outlier_odds = random() % 2 == 0 ? 50 : UINT64_MAX;
  std::vector<int64_t> values(count);
  uint64_t value = base;
  for (int64_t& out : values) {
    if (shape == 1) value = base + (random() & mask);
    if (shape == 2) value += random() & mask & 0xFFFF;
    if (shape == 3) value += step;
    if (shape == 4 && random() % 40 == 0) value = random() & mask;
    if (shape == 5) value = (random() % 7) * 0x9E3779B97F4A7C15;
    if (shape == 6) value = base + random() % 1000 * step;
    if (shape == 7) value = std::countr_zero(random()) * 17 % 251;
    if (shape == 8) value = random() % 2 == 0 ? INT64_MIN : INT64_MAX;
    out = static_cast<int64_t>(random() % outlier_odds == 1 ? random() : value);
  }
  return values;
}

inline std::string RandomText(Random& random, std::string_view alphabet, size_t length) {
  std::string text(length, ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

inline std::string RandomUuid(Random& random) {
  std::string text = RandomText(random, "0123456789abcdef", 36);
  text[8] = text[13] = text[18] = text[23] = '-';
  return text;
}

inline std::string RandomLogLine(Random& random) {
  const auto number = [&] { return std::to_string(random() >> random() % 64); };
  switch (random() % 5) {
    case 0:
      return Format("12:%02d:%02d.%03d GET /cart ", int(random() % 60), int(random() % 60),
                    int(random() % 1000)) +
             number() + " id=" + RandomUuid(random);
    case 1:
      return "user " + RandomText(random, "abc", 1 + random() % 5) + " paid " + number() + ".99";
    case 2:
      return "blk_-" + number() + " at 0x" + RandomText(random, "0123456789abcdef", 12);
    case 3:
      return "Zürich 00" + number() + number();
    default:
      return random() % 20 == 0 ? RandomText(random, {"a1 -.\0\xFF", 7}, random() % 300) : "done";
  }
}

inline std::string RandomString(Random& random, uint64_t shape) {
  switch (shape % 8) {
    case 0:
      return RandomText(random, "0123456789abcdef", 16);
    case 1:
      return RandomText(random, "0123456789ABCDEF", 10);
    case 2:
      return RandomUuid(random);
    case 3:
      return RandomText(random, "ab", random() % 3);
    case 4:
      return RandomText(random, {"\0\1\x7F\x80\xFFxyz", 8}, random() % 50);
    case 5:
      return "";
    default:
      return RandomLogLine(random);
  }
}

inline double RandomFloat(Random& random, ValueKind kind, int64_t digits, uint64_t shape) {
  constexpr double kSpecial[] = {NAN, INFINITY, -INFINITY, -0.0, 0.0, 1e-40, 3e38};
  double value = static_cast<double>(digits % 10000000) / std::pow(10, shape % 5);
  if (shape % 3 == 0) value = std::bit_cast<float>(static_cast<uint32_t>(digits));
  if (shape % 3 == 0 && kind == ValueKind::kFloat64) value = std::bit_cast<double>(digits);
  if (shape % 2 == 0 && random() % 30 == 0) value = kSpecial[random() % std::size(kSpecial)];
  return kind == ValueKind::kFloat32 ? static_cast<float>(value) : value;
}

// Of any kind but jsonb.
inline Column RandomColumn(Random& random, ValueKind kind, uint32_t rows) {
  constexpr uint64_t kNullPercents[] = {0, 0, 0, 1, 30, 95, 100};
  const uint64_t null_percent = kNullPercents[random() % std::size(kNullPercents)];
  const uint64_t shape = random();
  const bool mixed = random() % 3 == 0;
  Column column;
  column.kind = kind;
  for (const int64_t integer : RandomIntegers(random, rows)) {
    if (random() % 100 < null_percent) {
      column.AppendNull();
    } else if (kind == ValueKind::kInteger) {
      column.AppendInteger(integer);
    } else if (IsFloat(kind)) {
      column.AppendFloat(RandomFloat(random, kind, integer, shape));
    } else if (column.rows > 20 && shape % 3 == 0) {
      column.AppendBytes(std::string(column.BytesAt(random() % 20)));
    } else {
      column.AppendBytes(RandomString(random, mixed && random() % 10 == 0 ? random() : shape));
    }
  }
  return column;
}

// A row's value, bit for bit.
inline std::string Show(const Column& column, uint32_t row) {
  if (column.IsNull(row)) return "NULL";
  if (IsBytes(column.kind)) return "'" + std::string(column.BytesAt(row));
  return std::to_string(IsFloat(column.kind) ? std::bit_cast<int64_t>(column.FloatAt(row))
                                             : column.IntegerAt(row));
}

inline std::vector<std::string> Show(const Column& column) {
  std::vector<std::string> rows;
  rows.reserve(column.rows);
  for (uint32_t row = 0; row < column.rows; ++row) rows.push_back(Show(column, row));
  return rows;
}

// At least one, ascending.
inline std::vector<uint16_t> RandomRows(Random& random, uint32_t rows) {
  const uint64_t odds = uint64_t{1} << random() % 11;
  const uint32_t certain = random() % rows;
  std::vector<uint16_t> chosen;
  for (uint32_t row = 0; row < rows; ++row) {
    if (row == certain || random() % odds == 0) chosen.push_back(row);
  }
  return chosen;
}

}  // namespace columnar::test
