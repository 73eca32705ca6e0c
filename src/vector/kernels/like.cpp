#include "vector/kernels/like.h"

#include <utility>

#include "base/cancel.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

constexpr size_t kMaxLikePatternBytes = 256;

std::string EscapedForLike(std::string_view literal) {
  std::string pattern;
  for (const char byte : literal) {
    if (byte == '%' || byte == '_' || byte == '\\') pattern += '\\';
    pattern += byte;
  }
  return pattern;
}

class Like final : public Predicate {
 public:
  Like(ExpressionPtr operand, LikePattern pattern)
      : operand_(std::move(operand)), pattern_(std::move(pattern)) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    const std::string& literal = pattern_.longest_literal();
    if (literal.empty()) {
      return SelectIn(operand_->Evaluate(batch, rows), wanted, rows);
    }
    if (wanted) {
      const Column* column = operand_->EvaluateContaining(batch, {literal}, rows);
      if (!rows.empty()) SelectIn(*column, true, rows);
      return;
    }
    const std::optional<Zone> zone = operand_->ZoneOf(batch);
    if (!zone || zone->has_nulls) return SelectIn(operand_->Evaluate(batch, rows), false, rows);
    Assign(rows, matching_);
    Select(batch, true, matching_);
    RemoveRows(matching_, rows);
  }

  Outcomes Judge(ZoneSource& source) override {
    const std::string& prefix = pattern_.prefix();
    if (prefix.empty()) return {};
    const std::optional<Zone> zone = operand_->ZoneOf(source);
    if (!zone || !zone->values.has_bounds) return {!zone || zone->has_values, true, true};
    const std::string_view start = std::string_view(prefix).substr(0, BytesBound::kMaxSize);
    return {zone->values.min_bytes.view().substr(0, start.size()) <= start &&
                zone->values.max_bytes.view() >= start,
            true, true};
  }

 private:
  void SelectIn(const Column& column, bool wanted, Selection& rows) {
    DropNulls(column, rows);
    FlagMatches(column, rows);
    if (!wanted) {
      for (uint8_t& flag : flags_) flag ^= 1;
    }
    KeepFlaggedEntries(column, flags_, rows);
  }

  // Sets flags_ for the entries of `rows`.
  void FlagMatches(const Column& column, Rows rows) {
    // Searching all the text at once is about this many times as fast as matching value by value.
    constexpr size_t kSearchAdvantage = 16;
    const char* bytes = column.bytes.data();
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
    for (size_t at = FindText(text, offsets[0], literal); at != kNowhere;
         at = FindText(text, offsets[++entry], literal)) {
      while (offsets[entry + 1] <= at) ++entry;
      flags_[entry] = at + literal.size() <= offsets[entry + 1] &&
                      (pattern_.IsSubstringSearch() || matches(entry));
    }
  }

  ExpressionPtr operand_;
  LikePattern pattern_;
  Buffer<uint8_t> flags_;
  Selection matching_;
};

}  // namespace

std::optional<LikePattern> LikePattern::Parse(std::string_view pattern, TextEncoding encoding) {
  if (pattern.size() > kMaxLikePatternBytes) return std::nullopt;
  LikePattern result;
  result.encoding_ = encoding;
  result.stretches_.emplace_back(1);
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%') {
      result.stretches_.emplace_back(1);
      result.last_characters_ = 0;
      continue;
    }
    Stretch& stretch = result.stretches_.back();
    if (!encoding.IsFollower(pattern[i])) ++result.last_characters_;
    if (pattern[i] == '_') {
      ++stretch.back().blanks;
      continue;
    }
    if (pattern[i] == '\\' && ++i == pattern.size()) return std::nullopt;
    if (stretch.back().blanks > 0) stretch.emplace_back();
    const std::string& literal = stretch.back().literal += pattern[i];
    if (literal.size() > result.longest_literal_.size()) result.longest_literal_ = literal;
  }
  return result;
}

std::optional<LikePattern> LikePattern::Containing(std::string_view literal) {
  return Parse('%' + EscapedForLike(literal) + '%', {false});
}

std::optional<LikePattern> LikePattern::StartingWith(std::string_view literal) {
  return Parse(EscapedForLike(literal) + '%', {false});
}

bool LikePattern::IsSubstringSearch() const {
  return stretches_.size() == 3 && prefix().empty() && last_characters_ == 0 &&
         stretches_[0][0].blanks == 0 && stretches_[1][0].blanks == 0;
}

size_t LikePattern::MatchAt(const Stretch& stretch, std::string_view text, size_t at) const {
  for (const Piece& piece : stretch) {
    if (!text.substr(at).starts_with(piece.literal)) return kNowhere;
    at += piece.literal.size();
    for (size_t blank = 0; blank < piece.blanks; ++blank) {
      if (at == text.size()) return kNowhere;
      at = encoding_.Next(text, at);
    }
  }
  return at;
}

size_t LikePattern::MatchFrom(const Stretch& stretch, std::string_view text, size_t from) const {
  const std::string& literal = stretch[0].literal;
  for (size_t tries = 1; from <= text.size(); ++tries, from = encoding_.Next(text, from)) {
    if (!literal.empty()) from = FindText(text, from, literal);
    if (from == kNowhere) break;
    if (stretch[0].blanks == 0) return from + literal.size();
    if (const size_t end = MatchAt(stretch, text, from); end != kNowhere) return end;
    if (tries % 65536 == 0) CheckForCancel();
  }
  return kNowhere;
}

// Between the first stretch and the last, the earliest match of each is never worse than a later.
bool LikePattern::Matches(std::string_view text) const {
  size_t at = MatchAt(stretches_[0], text, 0);
  if (stretches_.size() == 1) return at == text.size();
  for (size_t place = 1; place + 1 < stretches_.size() && at != kNowhere; ++place) {
    at = MatchFrom(stretches_[place], text, at);
  }
  if (at == kNowhere || last_characters_ == 0) return at != kNowhere;
  const size_t last = encoding_.Back(text, text.size(), last_characters_);
  return last >= at && MatchAt(stretches_.back(), text, last) == text.size();
}

PredicatePtr MakeLike(ExpressionPtr operand, LikePattern pattern) {
  return std::make_unique<Like>(std::move(operand), std::move(pattern));
}

}  // namespace columnar
