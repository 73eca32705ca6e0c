#include "text/characters.h"

#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utf8.h>

#include <algorithm>

namespace columnar {
namespace {

constexpr uint8_t kPinnedUnicodeVersion = 14;

bool IsPinned(UChar32 character) {
  UVersionInfo age;
  u_charAge(character, age);
  return age[0] <= kPinnedUnicodeVersion;
}

int32_t ScriptOf(UChar32 character) { return u_getIntPropertyValue(character, UCHAR_SCRIPT); }

bool IsLetterOrNumeral(UChar32 character) {
  return (U_GET_GC_MASK(character) & (U_GC_L_MASK | U_GC_NL_MASK)) != 0;
}

// Thai, Lao, Khmer and Myanmar.
bool IsSoutheastAsian(UChar32 character) {
  return u_getIntPropertyValue(character, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT;
}

// Korean has spaces, but writes its particles onto the word before. Two letters make a flag.
bool IsUnspaced(UChar32 character) {
  if (u_hasBinaryProperty(character, UCHAR_REGIONAL_INDICATOR)) return true;
  if (!u_isalpha(character) || !IsPinned(character)) return false;
  const int32_t script = ScriptOf(character);
  const bool is_kana_sign =
      std::u32string_view(U"ーｰﾞﾟ").find(character) != std::u32string_view::npos;
  return script == USCRIPT_HIRAGANA || script == USCRIPT_KATAKANA || is_kana_sign ||
         script == USCRIPT_HANGUL || script == USCRIPT_BOPOMOFO || IsSoutheastAsian(character);
}

// Written out because ICU's releases disagree about the colon and the at sign. Both separate here.
constexpr std::array<WordClass, 128> kAsciiWordClasses = [] {
  std::array<WordClass, 128> classes{};
  for (int c = 'a'; c <= 'z'; ++c) classes[c] = classes[c - 'a' + 'A'] = WordClass::kLetter;
  for (int c = '0'; c <= '9'; ++c) classes[c] = WordClass::kNumber;
  classes['_'] = WordClass::kConnector;
  classes[','] = classes[';'] = WordClass::kMidNumber;
  classes['.'] = WordClass::kMidEither;
  classes['\''] = WordClass::kSingleQuote;
  classes['"'] = WordClass::kDoubleQuote;
  return classes;
}();

constexpr UChar32 kEnclosingKeycap = 0x20E3;
constexpr UChar32 kSmallColon = 0xFE55;
constexpr UChar32 kFullWidthColon = 0xFF1A;

}  // namespace

char32_t NextMultibyteCharacter(std::string_view text, size_t& at) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data() + at);
  const auto available = static_cast<int32_t>(std::min<size_t>(text.size() - at, U8_MAX_LENGTH));
  int32_t length = 0;
  UChar32 character = 0;
  U8_NEXT_OR_FFFD(bytes, length, available, character);
  at += length;
  return character;
}

Utf8Character::Utf8Character(char32_t character) { U8_APPEND_UNSAFE(bytes_, size_, character); }

char32_t FoldedCase(char32_t character, WordRules rules) {
  if (character < 0x80) return static_cast<uint8_t>(AsciiLower(static_cast<char>(character)));
  const auto code = static_cast<UChar32>(character);
  UChar32 folded = u_tolower(code);
  if (rules != WordRules::kVersion1) {
    folded = character == U'ı' ? 'i' : u_foldCase(folded, U_FOLD_CASE_DEFAULT);
  }
  return folded != code && IsPinned(code) && IsPinned(folded) ? folded : code;
}

std::string FoldedCase(std::string_view text, WordRules rules) {
  std::string folded;
  for (size_t at = 0; at < text.size();) {
    folded += Utf8Character(FoldedCase(NextCharacter(text, at), rules)).view();
  }
  return folded;
}

bool IsSymbol(char32_t character) {
  const auto code = static_cast<UChar32>(character);
  if (code < 0x80) return false;
  if (u_hasBinaryProperty(code, UCHAR_EXTENDED_PICTOGRAPHIC)) return !u_isalpha(code);
  const bool draws_boxes = character >= U'─' && character <= U'▟';
  return u_charType(code) == U_OTHER_SYMBOL && IsPinned(code) && !draws_boxes &&
         character != kReplacementCharacter;
}

LogClass LogClassOf(char32_t character, WordRules rules) {
  if (character < 0x80) {
    if (IsAsciiDigit(character)) return LogClass::kDigit;
    return IsAsciiLetter(character) ? LogClass::kLetter : LogClass::kSeparator;
  }
  const auto code = static_cast<UChar32>(character);
  if (rules != WordRules::kVersion1) {
    const bool is_in_han_planes = code >= 0x20000 && code < 0x40000;
    if (is_in_han_planes) return LogClass::kAlone;
    if (IsUnspaced(code)) return LogClass::kUnspaced;
    if (IsSymbol(character)) return LogClass::kAlone;
    // These only choose how the character before them is drawn.
    if (u_hasBinaryProperty(code, UCHAR_VARIATION_SELECTOR) || code == kEnclosingKeycap) {
      return LogClass::kSeparator;
    }
  }
  if (!IsPinned(code)) return LogClass::kSeparator;
  if (ScriptOf(code) == USCRIPT_HAN && IsLetterOrNumeral(code)) return LogClass::kAlone;
  const uint32_t category = U_GET_GC_MASK(code);
  if ((category & U_GC_ND_MASK) != 0) return LogClass::kDigit;
  if ((category & U_GC_M_MASK) != 0) return LogClass::kMark;
  return (category & U_GC_L_MASK) != 0 ? LogClass::kLetter : LogClass::kSeparator;
}

WordClass WordClassOf(char32_t character) {
  if (character < 0x80) return kAsciiWordClasses[character];
  const auto code = static_cast<UChar32>(character);
  if (!IsPinned(code) || code == kSmallColon || code == kFullWidthColon) return WordClass::kOther;
  switch (u_getIntPropertyValue(code, UCHAR_WORD_BREAK)) {
    case U_WB_ALETTER:
      return ScriptOf(code) == USCRIPT_HAN ? WordClass::kIdeograph : WordClass::kLetter;
    case U_WB_HEBREW_LETTER:
      return WordClass::kHebrewLetter;
    case U_WB_NUMERIC:
      return WordClass::kNumber;
    case U_WB_KATAKANA:
      return WordClass::kKatakana;
    case U_WB_EXTENDNUMLET:
      return WordClass::kConnector;
    case U_WB_MIDLETTER:
      return WordClass::kMidLetter;
    case U_WB_MIDNUM:
      return WordClass::kMidNumber;
    case U_WB_MIDNUMLET:
      return WordClass::kMidEither;
    case U_WB_EXTEND:
    case U_WB_FORMAT:
    case U_WB_ZWJ:
      return WordClass::kIgnored;
    default:
      if (!IsLetterOrNumeral(code)) return WordClass::kOther;
      return IsSoutheastAsian(code) ? WordClass::kLetter : WordClass::kIdeograph;
  }
}

bool IsInDictionaryScript(char32_t character) {
  if (character < 0x80) return false;
  const WordClass word_class = WordClassOf(character);
  return word_class == WordClass::kIdeograph || word_class == WordClass::kKatakana ||
         (word_class == WordClass::kLetter && IsSoutheastAsian(static_cast<UChar32>(character)));
}

}  // namespace columnar
