#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vector/expression.h"
#include "vector/kernels/text_encoding.h"

namespace columnar {

class LikePattern {
 public:
  // These decline a pattern that ends in its escape, or is so long that matching could be slow.
  static std::optional<LikePattern> Parse(std::string_view pattern, TextEncoding encoding);
  static std::optional<LikePattern> Containing(std::string_view literal);
  static std::optional<LikePattern> StartingWith(std::string_view literal);

  // `text` lies in a Buffer.
  bool Matches(std::string_view text) const;

  // Bytes that every match holds.
  const std::string& longest_literal() const { return longest_literal_; }
  // Bytes that every match begins with.
  const std::string& prefix() const { return stretches_[0][0].literal; }
  // Whether holding longest_literal() is enough.
  bool IsSubstringSearch() const;

 private:
  struct Piece {
    std::string literal;
    size_t blanks = 0;  // the _ after it
  };
  // What lies between two %. It has at least one piece.
  using Stretch = std::vector<Piece>;

  // Where a stretch ends that begins at `at`, or kNowhere if it does not match there.
  size_t MatchAt(const Stretch& stretch, std::string_view text, size_t at) const;
  // The same for its first match at or after `from`.
  size_t MatchFrom(const Stretch& stretch, std::string_view text, size_t from) const;

  std::vector<Stretch> stretches_;
  size_t last_characters_ = 0;  // in the last stretch
  std::string longest_literal_;
  TextEncoding encoding_;
};

PredicatePtr MakeLike(ExpressionPtr operand, LikePattern pattern);

}  // namespace columnar
