#include "text/search/like_query.h"

#include <algorithm>

#include "text/cancel_pacer.h"
#include "text/characters.h"
#include "text/token.h"

namespace columnar {
namespace {

// A shorter piece is in so many terms that their rows cost more to gather than to scan.
constexpr size_t kLeastPieceBytes = 3;
constexpr size_t kMostSequences = 4;
constexpr size_t kMostPieces = 256;

enum class LikeRole : uint8_t {
  kJoins,      // always in a token, and in the same one as a neighbour that also joins
  kAlone,      // always starts a token, in which only marks follow it
  kSeparates,  // never in a token
  kUnknown,
};

LikeRole RoleOfAscii(char32_t character, bool ignore_case, const Analysis& analysis) {
  const Parser parser = analysis.parser();
  if (IsAsciiAlphanumeric(character)) {
    if (!ignore_case) return LikeRole::kJoins;
    // ILIKE lets the dotted capital I and the Kelvin sign stand for these two, and only a parser
    // that folds them itself still finds them.
    const bool has_twin = (character | 0x20) == 'i' || (character | 0x20) == 'k';
    const bool folds_twin = analysis.lower_case() && parser != Parser::kEnglish;
    const bool capital_is_filtered = IsAsciiLetter(character) && analysis.has_char_filter();
    return (has_twin && !folds_twin) || capital_is_filtered ? LikeRole::kUnknown : LikeRole::kJoins;
  }
  if (parser == Parser::kEnglish) return LikeRole::kSeparates;
  if (parser == Parser::kLog) {
    const bool may_be_in_token = character == '.' && analysis.rules() == WordRules::kVersion1;
    return may_be_in_token ? LikeRole::kUnknown : LikeRole::kSeparates;
  }
  return WordClassOf(character) == WordClass::kOther ? LikeRole::kSeparates : LikeRole::kUnknown;
}

LikeRole RoleOf(char32_t character, bool ignore_case, const Analysis& analysis) {
  if (analysis.Filters(character)) return LikeRole::kUnknown;
  if (character < 0x80) return RoleOfAscii(character, ignore_case, analysis);
  const bool is_log = analysis.parser() == Parser::kLog;
  const LogClass log_class = LogClassOf(character, analysis.rules());
  if (log_class == LogClass::kAlone || log_class == LogClass::kUnspaced) {
    // Some symbols have a case.
    if (is_log) return ignore_case && IsSymbol(character) ? LikeRole::kUnknown : LikeRole::kAlone;
    const bool parts_han =
        analysis.parser() != Parser::kEnglish && analysis.rules() != WordRules::kVersion1;
    const bool is_han =
        log_class == LogClass::kAlone && WordClassOf(character) == WordClass::kIdeograph;
    return parts_han && is_han ? LikeRole::kAlone : LikeRole::kUnknown;
  }
  // Collations disagree about the case of other letters.
  const bool joins =
      !ignore_case && is_log && (log_class == LogClass::kLetter || log_class == LogClass::kDigit);
  return joins ? LikeRole::kJoins : LikeRole::kUnknown;
}

bool IsWholeNumber(const TokenPattern& piece) {
  return piece.is_whole() && std::ranges::all_of(piece.text, IsAsciiDigit);
}

// Cuts a pattern into pieces that each lie within one token. Pieces with only separators between
// them make a sequence.
class PatternCutter {
 public:
  explicit PatternCutter(bool joins_numbers) : joins_numbers_(joins_numbers) {}

  void Add(char32_t character, LikeRole role) {
    if (role != LikeRole::kJoins && previous_ == LikeRole::kJoins)
      EndPiece(role != LikeRole::kUnknown);
    if (role == LikeRole::kUnknown) {
      is_in_sequence_ = false;
    } else if (role == LikeRole::kSeparates) {
      is_after_dot_ = character == '.' && previous_ == LikeRole::kJoins;
    } else {
      if (role == LikeRole::kAlone || previous_ != role) BeginPiece(role);
      sequences_.back().back().text += Utf8Character(character).view();
    }
    previous_ = role;
  }

  size_t pieces() const { return pieces_; }

  std::vector<TokenSequence> Finish(bool is_at_end) {
    if (previous_ == LikeRole::kJoins) EndPiece(is_at_end);
    return std::move(sequences_);
  }

 private:
  void BeginPiece(LikeRole role) {
    if (!std::exchange(is_in_sequence_, true)) sequences_.emplace_back();
    const bool starts = role == LikeRole::kAlone || previous_ != LikeRole::kUnknown;
    sequences_.back().push_back({.text = "", .starts_token = starts, .ends_token = false});
    is_after_dot_ &= previous_ == LikeRole::kSeparates;
    ++pieces_;
  }

  void EndPiece(bool ends_token) {
    TokenSequence& sequence = sequences_.back();
    TokenPattern& piece = sequence.back();
    piece.ends_token = ends_token;
    piece.is_joined = joins_numbers_ && is_after_dot_ && sequence.size() > 1 &&
                      std::ranges::all_of(piece.text, IsAsciiDigit) &&
                      IsWholeNumber(sequence[sequence.size() - 2]);
  }

  bool joins_numbers_;
  std::vector<TokenSequence> sequences_;
  LikeRole previous_ = LikeRole::kSeparates;  // as the value's start does
  bool is_in_sequence_ = false;
  bool is_after_dot_ = false;
  size_t pieces_ = 0;
};

std::vector<TokenSequence> CutPattern(std::string_view pattern, bool ignore_case,
                                      const Analysis& analysis) {
  PatternCutter cutter(/*joins_numbers=*/analysis.parser() == Parser::kLog);
  CancelPacer pacer;
  size_t at = 0;
  while (at < pattern.size() && cutter.pieces() < kMostPieces) {
    pacer.Step();
    const bool escaped = pattern[at] == '\\';
    if (escaped && ++at == pattern.size()) return {};
    const char32_t character = NextCharacter(pattern, at);
    const bool wildcard = !escaped && (character == '%' || character == '_');
    cutter.Add(character, wildcard ? LikeRole::kUnknown : RoleOf(character, ignore_case, analysis));
  }
  return cutter.Finish(at == pattern.size());
}

bool MayBeInStopword(const TokenPattern& piece, const Analysis& analysis) {
  const std::string folded = FoldedCase(piece.text);
  return std::ranges::any_of(analysis.stopwords(), [&](const std::string& word) {
    return FoldedCase(word).find(folded) != std::string::npos;
  });
}

bool IsWorthLookup(const TokenPattern& piece) {
  return piece.is_whole() || piece.text.size() >= kLeastPieceBytes;
}

// A piece that starts a token is looked up, where the others need a pass over the dictionary.
size_t Merit(const TokenSequence& sequence) {
  size_t merit = 0;
  for (const TokenPattern& piece : sequence)
    merit += piece.text.size() + (piece.starts_token ? 4 : 0);
  return merit;
}

// For when the pieces' tokens need not be neighbours.
std::vector<TokenSequence> AsLonePieces(const std::vector<TokenSequence>& sequences,
                                        const Analysis& analysis) {
  std::vector<TokenSequence> lone;
  for (const TokenSequence& sequence : sequences) {
    for (TokenPattern piece : sequence) {
      piece.is_joined = false;
      if (!MayBeInStopword(piece, analysis)) lone.push_back({piece});
    }
  }
  return lone;
}

}  // namespace

std::optional<LikeQuery> QueryForLike(std::string_view pattern, LikeCase like_case,
                                      const Analysis& analysis) {
  const bool ignore_case = like_case != LikeCase::kKept;
  // The SS of ß and the like are in the normal spelling.
  const bool reads_normal_spelling =
      analysis.parser() == Parser::kLog && analysis.lower_case() && analysis.has_other_readings();
  if (like_case == LikeCase::kRaised && !reads_normal_spelling) return std::nullopt;

  std::vector<TokenSequence> sequences = CutPattern(pattern, ignore_case, analysis);
  if (!analysis.stopwords().empty() || like_case == LikeCase::kRaised)
    sequences = AsLonePieces(sequences, analysis);
  for (TokenSequence& sequence : sequences) {
    // In the normal spelling, the last letter may be one with an accent that follows it.
    std::string& last = sequence.back().text;
    if (like_case == LikeCase::kRaised && !sequence.back().ends_token &&
        IsAsciiAlphanumeric(last.back()))
      last.pop_back();
    if (!IsWorthLookup(sequence.back())) sequence.pop_back();
    if (!sequence.empty() && !IsWorthLookup(sequence.front())) sequence.erase(sequence.begin());
    for (TokenPattern& piece : sequence) {
      if (analysis.lower_case() || ignore_case)
        piece.text = FoldedCase(piece.text, analysis.rules());
    }
  }
  std::erase_if(sequences, [](const TokenSequence& sequence) { return sequence.empty(); });
  if (sequences.empty()) return std::nullopt;
  std::ranges::stable_sort(sequences, std::greater(), Merit);
  sequences.resize(std::min(sequences.size(), kMostSequences));

  LikeQuery like;
  // A token with the piece proves %piece%, if the row spelled it the same way.
  like.caveats.only_narrows =
      pattern != '%' + sequences[0][0].text + '%' || like_case == LikeCase::kRaised;
  like.caveats.doubtful_flags = ignore_case ? Token::kAltered : Token::kAltered | Token::kRecased;
  like.caveats.fold_terms = ignore_case && !analysis.lower_case();
  like.caveats.worth_per_row = like.caveats.only_narrows ? 1 : 4;
  std::vector<QueryNode> nodes;
  nodes.reserve(sequences.size());
  for (TokenSequence& sequence : sequences)
    nodes.push_back(QueryNode::Sequence(std::move(sequence)));
  like.query = QueryNode::AllOf(std::move(nodes));
  return like;
}

}  // namespace columnar
