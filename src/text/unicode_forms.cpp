#include "text/unicode_forms.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <string>

#include "base/byte_writer.h"
#include "base/error.h"
#include "text/cancel_pacer.h"
#include "text/characters.h"

namespace columnar {
namespace {

template <typename Test>
bool AnyBeyondAscii(std::string_view text, Test test) {
  CancelPacer pacer;
  for (size_t at = 0; at < text.size();) {
    pacer.Step();
    const char32_t character = NextCharacter(text, at);
    if (character >= 0x80 && test(character)) return true;
  }
  return false;
}

// Full-width punctuation changes too, but separates words either way.
bool MayChangeWords(char32_t character, bool fold_case) {
  const auto code = static_cast<UChar32>(fold_case ? FoldedCase(character) : character);
  const bool changes = u_getIntPropertyValue(code, UCHAR_NFKC_QUICK_CHECK) != UNORM_YES ||
                       (fold_case && u_hasBinaryProperty(code, UCHAR_CHANGES_WHEN_NFKC_CASEFOLDED));
  return changes && (U_GET_GC_MASK(code) & (U_GC_P_MASK | U_GC_Z_MASK)) == 0 &&
         !u_hasBinaryProperty(code, UCHAR_VARIATION_SELECTOR);
}

bool NormalizeText(std::string_view text, bool fold_case, Buffer<char>& out) {
  if (!AnyBeyondAscii(text, [&](char32_t c) { return MayChangeWords(c, fold_case); })) return false;
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = fold_case ? icu::Normalizer2::getNFKCCasefoldInstance(status)
                                                 : icu::Normalizer2::getNFKCInstance(status);
  // ICU cannot be interrupted, and takes quadratic time over a run of marks.
  constexpr size_t kPieceBytes = 1024;
  // Some characters grow elevenfold.
  constexpr size_t kMostBytes = size_t{1} << 30;
  std::string piece;
  std::string normal;
  for (size_t at = 0; at < text.size() && U_SUCCESS(status);) {
    CheckForCancel();
    piece.clear();
    while (at < text.size() && piece.size() < 2 * kPieceBytes) {
      size_t next = at;
      const char32_t character = NextCharacter(text, next);
      if (piece.size() >= kPieceBytes &&
          normalizer->hasBoundaryBefore(static_cast<UChar32>(character)))
        break;
      piece += Utf8Character(fold_case ? FoldedCase(character) : character).view();
      at = next;
    }
    normal.clear();
    icu::StringByteSink<std::string> sink(&normal);
    normalizer->normalizeUTF8(0, piece, sink, nullptr, status);
    if (out.size() + normal.size() > kMostBytes) break;
    ByteWriter(out).Bytes(normal);
  }
  if (U_SUCCESS(status)) return true;
  throw Error(sqlstate::kInternalError,
              Format("ICU could not normalize text: %s", u_errorName(status)));
}

}  // namespace

bool NormalizeSpelling(std::string_view text, Buffer<char>& out) {
  return NormalizeText(text, /*fold_case=*/false, out);
}

bool NormalizeSpellingAndCase(std::string_view text, Buffer<char>& out) {
  return NormalizeText(text, /*fold_case=*/true, out);
}

bool RemoveSymbols(std::string_view text, Buffer<char>& out) {
  if (!AnyBeyondAscii(text, IsSymbol)) return false;
  CancelPacer pacer;
  for (size_t at = 0; at < text.size();) {
    pacer.Step();
    const size_t begin = at;
    const bool is_symbol = IsSymbol(NextCharacter(text, at));
    ByteWriter(out).Bytes(is_symbol ? " " : text.substr(begin, at - begin));
  }
  return true;
}

}  // namespace columnar
