#include "text/search/like_pieces.h"

#include <algorithm>

#include "text/cancel_pacer.h"
#include "text/characters.h"

namespace columnar {
namespace {

// A shorter piece is in so many terms that their rows cost more to gather than to scan.
constexpr size_t kLeastPieceBytes = 3;
constexpr size_t kMostPieces = 4;

enum class LikeRole : uint8_t {
  kJoins,      // always in a token, and in the same one as a neighbour that also joins
  kAlone,      // always in a token, but not always with its neighbours
  kSeparates,  // never in a token
  kUnknown,
};

LikeRole RoleOfAscii(char32_t character, bool ignore_case, const Analysis& analysis) {
  const Parser parser = analysis.parser();
  if (IsAsciiAlphanumeric(character)) {
    if (!ignore_case) return LikeRole::kJoins;
    // ILIKE lets the dotted capital I and the Kelvin sign stand for these two, and only a parser
    // that folds them itself still finds them.
    const bool has_twin = character == 'i' || character == 'k';
    const bool folds_twin = analysis.lower_case() && parser != Parser::kEnglish;
    const bool capital_is_filtered = IsAsciiLetter(character) && analysis.has_char_filter();
    return (has_twin && !folds_twin) || capital_is_filtered ? LikeRole::kUnknown : LikeRole::kJoins;
  }
  if (parser == Parser::kEnglish) return LikeRole::kSeparates;
  if (parser == Parser::kLog) return character == '.' ? LikeRole::kUnknown : LikeRole::kSeparates;
  return WordClassOf(character) == WordClass::kOther ? LikeRole::kSeparates : LikeRole::kUnknown;
}

LikeRole RoleOf(char32_t character, bool ignore_case, const Analysis& analysis) {
  if (analysis.Filters(character)) return LikeRole::kUnknown;
  if (character < 0x80) return RoleOfAscii(character, ignore_case, analysis);
  if (analysis.parser() == Parser::kEnglish) return LikeRole::kUnknown;
  const LogClass log_class = LogClassOf(character);
  if (log_class == LogClass::kHan) return LikeRole::kAlone;
  // Collations disagree about the case of other letters.
  const bool joins =
      !ignore_case && analysis.parser() == Parser::kLog && log_class != LogClass::kSeparator;
  return joins ? LikeRole::kJoins : LikeRole::kUnknown;
}

std::vector<LikePiece> CutPattern(std::string_view pattern, bool ignore_case,
                                  const Analysis& analysis) {
  std::vector<LikePiece> pieces;
  LikeRole previous = LikeRole::kSeparates;  // as the value's start does
  CancelPacer pacer;
  for (size_t at = 0; at < pattern.size();) {
    pacer.Step();
    const bool escaped = pattern[at] == '\\';
    if (escaped && ++at == pattern.size()) return {};
    const char32_t character = NextCharacter(pattern, at);
    const bool wildcard = !escaped && (character == '%' || character == '_');
    const LikeRole role = wildcard ? LikeRole::kUnknown : RoleOf(character, ignore_case, analysis);
    if (role == LikeRole::kAlone) {
      const bool is_token = analysis.parser() == Parser::kLog;
      pieces.push_back({std::string(Utf8Character(character).view()), is_token, is_token});
    } else if (role == LikeRole::kJoins) {
      if (previous != role) pieces.push_back({"", previous == LikeRole::kSeparates});
      pieces.back().text += Utf8Character(character).view();
      pieces.back().ends_token = at == pattern.size();
    } else if (role == LikeRole::kSeparates && previous == LikeRole::kJoins) {
      pieces.back().ends_token = true;
    }
    previous = role;
  }
  return pieces;
}

bool MayBeInStopword(const LikePiece& piece, const Analysis& analysis) {
  const std::string lower = LowerCased(piece.text);
  return std::any_of(
      analysis.stopwords().begin(), analysis.stopwords().end(),
      [&](const std::string& word) { return LowerCased(word).find(lower) != std::string::npos; });
}

// One that starts a token is looked up, where the others need a pass over the dictionary.
size_t Merit(const LikePiece& piece) { return piece.text.size() + (piece.starts_token ? 4 : 0); }

}  // namespace

std::vector<LikePiece> FindLikePieces(std::string_view pattern, bool ignore_case,
                                      const Analysis& analysis) {
  std::vector<LikePiece> pieces = CutPattern(pattern, ignore_case, analysis);
  std::erase_if(pieces, [](const LikePiece& piece) {
    return piece.text.size() < kLeastPieceBytes && !(piece.starts_token && piece.ends_token);
  });
  std::sort(pieces.begin(), pieces.end(),
            [](const LikePiece& a, const LikePiece& b) { return Merit(a) > Merit(b); });
  pieces.resize(std::min(pieces.size(), kMostPieces));
  std::erase_if(pieces, [&](const LikePiece& piece) { return MayBeInStopword(piece, analysis); });
  for (LikePiece& piece : pieces) {
    if (analysis.lower_case()) piece.text = LowerCased(piece.text);
    piece.is_whole_pattern = pattern == '%' + piece.text + '%';
  }
  return pieces;
}

}  // namespace columnar
