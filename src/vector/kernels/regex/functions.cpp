#include "vector/kernels/regex/functions.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/byte_writer.h"
#include "vector/kernels/row_function.h"
#include "vector/kernels/text_functions.h"

namespace columnar::regex {
namespace {

Span FindOccurrence(Finder& finder, std::string_view text, Occurrence occurrence) {
  const size_t skipped = occurrence.start - 1;
  if (skipped > 0 && skipped > finder.encoding().Count(text)) return {};
  Span match = finder.Find(text, skipped == 0 ? 0 : finder.encoding().Forward(text, 0, skipped));
  for (int64_t number = 1; number < occurrence.number && match.is_set(); ++number) {
    match = finder.FindNext(text, match);
  }
  return match;
}

struct ReplacementPiece {
  std::string text;
  int capture = -1;  // that follows the text
};

std::vector<ReplacementPiece> ParseReplacement(std::string_view replacement) {
  std::vector<ReplacementPiece> pieces(1);
  for (size_t at = 0; at < replacement.size(); ++at) {
    const char escaped =
        replacement[at] == '\\' && at + 1 < replacement.size() ? replacement[at + 1] : '\0';
    if (escaped == '&' || (escaped >= '1' && escaped <= '9')) {
      pieces.back().capture = escaped == '&' ? 0 : escaped - '0';
      pieces.emplace_back();
      ++at;
    } else {
      pieces.back().text += replacement[at];
      if (escaped == '\\') ++at;
    }
  }
  return pieces;
}

struct Replacer {
  FinderPtr finder;
  Occurrence occurrence;
  std::vector<ReplacementPiece> pieces;
  Buffer<char> result;

  std::optional<std::string_view> operator()(std::string_view text) {
    Span match = FindOccurrence(*finder, text, occurrence);
    if (!match.is_set()) return text;
    result.clear();
    size_t copied = 0;
    for (; match.is_set();
         match = occurrence.number == 0 ? finder->FindNext(text, match) : Span()) {
      Put(Span{copied, match.begin}.In(text));
      const std::vector<Span>* spans = pieces.size() > 1 ? &finder->Capture(text, match) : nullptr;
      for (const ReplacementPiece& piece : pieces) {
        if (result.size() + text.size() > text_functions::kLongestResult) return std::nullopt;
        Put(piece.text);
        if (piece.capture < 0 || piece.capture > finder->captures()) continue;
        if (const Span span = (*spans)[piece.capture]; span.is_set()) Put(span.In(text));
      }
      copied = match.end;
    }
    Put(text.substr(copied));
    return ViewOf(result);
  }

  void Put(std::string_view text) { result.append(text.data(), text.size()); }
};

}  // namespace

FunctionPtr MakeTest(FinderPtr finder) {
  return MakeRowFunction(
      [finder = std::move(finder)](std::string_view text) { return finder->Matches(text); });
}

FunctionPtr MakeCount(FinderPtr finder, int64_t start) {
  return MakeRowFunction([finder = std::move(finder), start](std::string_view text) {
    int64_t count = 0;
    for (Span match = FindOccurrence(*finder, text, {start}); match.is_set();
         match = finder->FindNext(text, match)) {
      ++count;
    }
    return count;
  });
}

FunctionPtr MakeExtraction(FinderPtr finder, Occurrence occurrence, int capture) {
  COLUMNAR_ASSERT(capture >= 0 && capture <= finder->captures());
  return MakeRowFunction([finder = std::move(finder), occurrence, capture](std::string_view text) {
    Span span = FindOccurrence(*finder, text, occurrence);
    if (span.is_set() && capture > 0) span = finder->Capture(text, span)[capture];
    return span.is_set() ? MaybeText{span.In(text)} : MaybeText{{}, true};
  });
}

FunctionPtr MakeReplacement(FinderPtr finder, Occurrence occurrence, std::string_view replacement) {
  return MakeRowFunction(
      Replacer{std::move(finder), occurrence, ParseReplacement(replacement), {}});
}

bool NamesCaptures(std::string_view replacement) {
  return std::ranges::any_of(ParseReplacement(replacement),
                             [](const ReplacementPiece& piece) { return piece.capture > 0; });
}

}  // namespace columnar::regex
