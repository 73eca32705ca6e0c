#pragma once

// Seeded log lines, made of all that is awkward to cut into words.

#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "base/error.h"

namespace columnar::test {

// Set COLUMNAR_SEED to try others.
inline unsigned SearchSeed() {
  const char* seed = std::getenv("COLUMNAR_SEED");
  return seed == nullptr ? 0 : std::strtoul(seed, nullptr, 10) * 100;
}

inline std::string RandomNumber(std::mt19937& random) {
  const auto number = static_cast<unsigned>(random());
  switch (random() % 5) {
    case 0:
      return Format("%08x", number);
    case 1:
      return Format("id%u", number % 5000);
    case 2:
      return Format("%u.%07u", number % 3, number % 9999999);
    default:
      return std::to_string(number % 1000 >> random() % 10);
  }
}

inline std::string RandomLine(std::mt19937& random, int most_words) {
  static const std::vector<std::string> words = {
      "disk", "Disk", "full",   "no",      "net",  "network", "1.5",    "Zürich",
      "订单", "a_b",  "the",    "-",       "5s",   "エラー",  "오류가", "ไม่พบ",
      "🚀",    "ΟΔΟΣ", "straße", "e\u0301", "ＡＢ", "face"};
  static const std::vector<std::string> gaps = {
      " ", " ", " ", " ", ".", ".", "/", "", ":", "\\n", "%20", "[0m", "\x1B[31m", "\\u00fc"};
  std::string text;
  for (int count = random() % (most_words + 1); count > 0; --count) {
    text += random() % 4 == 0 ? RandomNumber(random) : words[random() % words.size()];
    if (count > 1) text += gaps[random() % gaps.size()];
  }
  return text;
}

}  // namespace columnar::test
