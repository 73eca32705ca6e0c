#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

// What the parsers need to know about a character. The properties come from ICU, but a character
// added after Unicode 14 is treated as unassigned, so that a newer ICU gives the same tokens. Emoji
// and Han have room set aside, which counts as filled.

namespace columnar {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

inline bool IsAsciiDigit(char32_t c) { return c - U'0' < 10; }
inline bool IsAsciiUpper(char32_t c) { return c - U'A' < 26; }
inline bool IsAsciiLetter(char32_t c) { return (c | 0x20) - U'a' < 26; }
inline bool IsAsciiAlphanumeric(char32_t c) { return IsAsciiLetter(c) || IsAsciiDigit(c); }
inline char AsciiLower(char c) { return IsAsciiUpper(c) ? static_cast<char>(c | 0x20) : c; }

char32_t NextMultibyteCharacter(std::string_view text, size_t& at);

// Decodes the character at `at` and steps over it. Bytes that are not UTF-8 give U+FFFD.
inline char32_t NextCharacter(std::string_view text, size_t& at) {
  const auto byte = static_cast<uint8_t>(text[at]);
  if (byte >= 0x80) return NextMultibyteCharacter(text, at);
  ++at;
  return byte;
}

class Utf8Character {
 public:
  explicit Utf8Character(char32_t character);
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, 4> bytes_{};
  size_t size_ = 0;
};

// Version 1's rules remain for the continuous views that were made with them.
enum class WordRules : uint8_t { kVersion1 = 1, kCurrent = 2 };

// One character for one, the same in every locale. The Turkish İ and ı become i.
char32_t FoldedCase(char32_t character, WordRules rules = WordRules::kCurrent);
std::string FoldedCase(std::string_view text, WordRules rules = WordRules::kCurrent);

// An emoji, or a sign such as ✓.
bool IsSymbol(char32_t character);

// The classes of the log parser. The last three make runs.
enum class LogClass : uint8_t {
  kSeparator,
  kAlone,     // a word by itself: Han and symbols
  kUnspaced,  // a token by itself, and one word with its like: kana, Hangul, Thai
  kLetter,
  kMark,
  kDigit,
};
LogClass LogClassOf(char32_t character, WordRules rules);

// The classes of Unicode's word boundary rules (UAX #29) that decide where a word ends.
enum class WordClass : uint8_t {
  kOther,
  kLetter,
  kHebrewLetter,
  kNumber,
  kKatakana,
  kConnector,  // the underscore
  kIdeograph,  // a word by itself
  kMidLetter,
  kMidNumber,
  kMidEither,
  kSingleQuote,
  kDoubleQuote,
  kIgnored,  // marks and format characters, which stay with what they follow
};
WordClass WordClassOf(char32_t character);

// Whether the character's script is written without spaces, and ICU has a dictionary for it.
bool IsInDictionaryScript(char32_t character);

}  // namespace columnar
