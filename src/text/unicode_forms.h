#pragma once

// Readings of text beyond ASCII. Each function appends one to `out`, and returns false if it has
// the same words as the text.

#include <string_view>

#include "base/buffer.h"

namespace columnar {

// Unicode's NFKC, in which what looks the same is spelled the same: é in one piece, no full-width
// letters or ligatures.
bool NormalizeSpelling(std::string_view text, Buffer<char>& out);
// The same with full case folding, so that ß is ss, and without invisible characters.
bool NormalizeSpellingAndCase(std::string_view text, Buffer<char>& out);
// Spaces for emoji and other symbols, so that they do not break a phrase.
bool RemoveSymbols(std::string_view text, Buffer<char>& out);

}  // namespace columnar
