#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vector/expression.h"

namespace columnar {

// A LIKE pattern over UTF-8 or a single-byte encoding.
class LikePattern {
 public:
  // Declines a pattern that ends in its escape, or is so long that matching could be slow.
  static std::optional<LikePattern> Parse(std::string_view pattern, bool utf8);

  // The pattern %literal%.
  static std::optional<LikePattern> Containing(std::string_view literal);

  bool Matches(std::string_view text) const;

  // Bytes that every match holds.
  const std::string& longest_literal() const { return longest_literal_; }
  // Bytes that every match begins with.
  const std::string& prefix() const { return prefix_; }
  // Whether holding longest_literal() is enough.
  bool IsSubstringSearch() const;

 private:
  static constexpr int16_t kAnyText = -1;
  static constexpr int16_t kAnyCharacter = -2;

  size_t SkipCharacter(std::string_view text, size_t at) const;

  std::vector<int16_t> tokens_;  // bytes and wildcards
  std::string longest_literal_;
  std::string prefix_;
  bool utf8_ = false;
};

PredicatePtr MakeLike(ExpressionPtr operand, LikePattern pattern);

// ILIKE with a pattern of lower-case ASCII. Case depends on the locale beyond ASCII, so values
// that hold other characters are left to `general`.
PredicatePtr MakeAsciiIlike(ExpressionPtr operand, LikePattern pattern, PredicatePtr general);

}  // namespace columnar
