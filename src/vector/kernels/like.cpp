#include "vector/kernels/like.h"

#include <cstring>
#include <utility>

#include "vector/column_access.h"
#include "vector/simd.h"

namespace columnar {
namespace {

constexpr size_t kMaxLikePatternBytes = 256;

class Like : public Predicate {
 public:
  Like(ExpressionPtr operand, LikePattern pattern, PredicatePtr beyond_ascii)
      : operand_(std::move(operand)),
        pattern_(std::move(pattern)),
        beyond_ascii_(std::move(beyond_ascii)) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    const std::string& literal = pattern_.longest_literal();
    if (beyond_ascii_ || literal.empty()) {
      return SelectIn(operand_->Evaluate(batch, rows), batch, wanted, rows);
    }
    if (wanted) {
      const Column* column = operand_->EvaluateContaining(batch, literal, rows);
      if (!rows.empty()) SelectIn(*column, batch, true, rows);
      return;
    }
    const std::optional<Zone> zone = operand_->ZoneOf(batch);
    if (!zone || zone->has_nulls)
      return SelectIn(operand_->Evaluate(batch, rows), batch, false, rows);
    Assign(rows, matching_);
    Select(batch, true, matching_);
    RemoveRows(matching_, rows);
  }

  Outcomes Judge(ZoneSource& source) override {
    const std::string& prefix = pattern_.prefix();
    if (beyond_ascii_ || prefix.empty()) return {};
    const std::optional<Zone> zone = operand_->ZoneOf(source);
    if (!zone || !zone->values.has_bounds) return {!zone || zone->has_values, true, true};
    const std::string_view start = std::string_view(prefix).substr(0, BytesBound::kMaxSize);
    return {zone->values.min_bytes.view().substr(0, start.size()) <= start &&
                zone->values.max_bytes.view() >= start,
            true, true};
  }

 private:
  void SelectIn(const Column& column, Batch& batch, bool wanted, Selection& rows) {
    DropNulls(column, rows);
    const char* bytes = column.bytes.data();
    bool is_decidable = true;
    if (beyond_ascii_) {
      lowered_.resize(column.bytes.size());
      is_decidable = simd::LowerAscii(bytes, column.bytes.size(), lowered_.data());
      bytes = lowered_.data();
    }
    FlagMatches(column, bytes, rows);
    if (!is_decidable) FlagBeyondAscii(batch, column, rows);
    if (!wanted) {
      for (uint8_t& flag : flags_) flag ^= 1;
    }
    KeepFlaggedEntries(column, flags_, rows);
  }

  // Sets flags_ for the entries of `rows`, whose text is at the column's offsets in `bytes`.
  void FlagMatches(const Column& column, const char* bytes, Rows rows) {
    // Searching all the text at once is about this many times as fast as matching value by value.
    constexpr size_t kSearchAdvantage = 16;
    const uint32_t* offsets = column.offsets.data();
    const auto matches = [&](uint32_t entry) {
      return pattern_.Matches({bytes + offsets[entry], offsets[entry + 1] - offsets[entry]});
    };
    flags_.assign(column.entries(), 0);
    const std::string& literal = pattern_.longest_literal();
    if (rows.size() * kSearchAdvantage < flags_.size()) {
      for (const uint16_t row : rows) flags_[column.EntryOf(row)] = matches(column.EntryOf(row));
      return;
    }
    if (literal.size() == pattern_.prefix().size()) {
      for (uint32_t entry = 0; entry < flags_.size(); ++entry) flags_[entry] = matches(entry);
      return;
    }
    const std::string_view text(bytes, offsets[flags_.size()]);
    uint32_t entry = 0;
    for (size_t at = simd::FindSubstring(text, offsets[0], literal); at != std::string_view::npos;
         at = simd::FindSubstring(text, offsets[++entry], literal)) {
      while (offsets[entry + 1] <= at) ++entry;
      flags_[entry] = at + literal.size() <= offsets[entry + 1] &&
                      (pattern_.IsSubstringSearch() || matches(entry));
    }
  }

  void FlagBeyondAscii(Batch& batch, const Column& column, Rows rows) {
    Assign(rows, hard_rows_);
    KeepValues<std::string_view>(column, hard_rows_, [](std::string_view value) {
      uint64_t seen = 0;
      size_t at = 0;
      for (uint64_t word = 0; at + sizeof word <= value.size(); at += sizeof word) {
        std::memcpy(&word, value.data() + at, sizeof word);
        seen |= word;
      }
      for (; at < value.size(); ++at) seen |= static_cast<uint8_t>(value[at]);
      return (seen & 0x8080808080808080) != 0;
    });
    if (hard_rows_.empty()) return;
    for (const uint16_t row : hard_rows_) flags_[column.EntryOf(row)] = 0;
    beyond_ascii_->Select(batch, true, hard_rows_);
    for (const uint16_t row : hard_rows_) flags_[column.EntryOf(row)] = 1;
  }

  ExpressionPtr operand_;
  LikePattern pattern_;
  PredicatePtr beyond_ascii_;  // null for LIKE
  Buffer<char> lowered_;
  Buffer<uint8_t> flags_;
  Selection matching_;
  Selection hard_rows_;
};

}  // namespace

std::optional<LikePattern> LikePattern::Parse(std::string_view pattern, bool utf8) {
  if (pattern.size() > kMaxLikePatternBytes) return std::nullopt;
  LikePattern result;
  result.utf8_ = utf8;
  std::string literal;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' || pattern[i] == '_') {
      result.tokens_.push_back(pattern[i] == '%' ? kAnyText : kAnyCharacter);
      literal.clear();
      continue;
    }
    if (pattern[i] == '\\' && ++i == pattern.size()) return std::nullopt;
    result.tokens_.push_back(static_cast<uint8_t>(pattern[i]));
    literal += pattern[i];
    if (literal.size() > result.longest_literal_.size()) result.longest_literal_ = literal;
    if (literal.size() == result.tokens_.size()) result.prefix_ = literal;
  }
  return result;
}

std::optional<LikePattern> LikePattern::Containing(std::string_view literal) {
  std::string pattern = "%";
  for (const char byte : literal) pattern += {'\\', byte};
  return Parse(pattern + '%', false);
}

bool LikePattern::IsSubstringSearch() const {
  return tokens_.size() == longest_literal_.size() + 2 && tokens_.front() == kAnyText &&
         tokens_.back() == kAnyText;
}

size_t LikePattern::SkipCharacter(std::string_view text, size_t at) const {
  do {
    ++at;
  } while (utf8_ && at < text.size() && (text[at] & 0xC0) == 0x80);
  return at;
}

// After a mismatch only the latest % needs to take more text.
bool LikePattern::Matches(std::string_view text) const {
  size_t at = 0;
  size_t token = 0;
  size_t retry_at = 0;
  size_t retry_token = 0;
  while (at < text.size()) {
    const bool has_token = token < tokens_.size();
    if (has_token && tokens_[token] == static_cast<uint8_t>(text[at])) {
      ++at;
      ++token;
    } else if (has_token && tokens_[token] == kAnyCharacter) {
      at = SkipCharacter(text, at);
      ++token;
    } else if (has_token && tokens_[token] == kAnyText) {
      retry_token = ++token;
      retry_at = at;
      if (token == tokens_.size()) return true;
    } else if (retry_token != 0) {
      at = retry_at = SkipCharacter(text, retry_at);
      token = retry_token;
    } else {
      return false;
    }
  }
  while (token < tokens_.size() && tokens_[token] == kAnyText) ++token;
  return token == tokens_.size();
}

PredicatePtr MakeLike(ExpressionPtr operand, LikePattern pattern) {
  return std::make_unique<Like>(std::move(operand), std::move(pattern), nullptr);
}

PredicatePtr MakeAsciiIlike(ExpressionPtr operand, LikePattern pattern, PredicatePtr general) {
  return std::make_unique<Like>(std::move(operand), std::move(pattern), std::move(general));
}

}  // namespace columnar
