#include "text/part/variable_writer.h"

#include "base/byte_writer.h"
#include "text/cancel_pacer.h"
#include "text/part/dictionary_writer.h"
#include "text/part/packed_set.h"
#include "text/token.h"

namespace columnar::part {
namespace {

bool IsHexadecimal(std::string_view token) {
  return HasAllCharacters(kHexCharacters, CharactersOf(token));
}

// A rare number's few granules are soon checked, and a variable that fills its granules gains
// little from rows. The others are worth eight more bits a row, since a prefix may stand for many
// of them.
bool DeservesExactRows(bool is_hexadecimal, size_t rows, size_t granules) {
  constexpr size_t kLeastGranules = 24;
  constexpr size_t kMostRowsPerGranule = 3;
  return (!is_hexadecimal || granules >= kLeastGranules) && rows <= granules * kMostRowsPerGranule;
}

// An id is told from its neighbours by its first few digits, and the rest would be most of the
// index. Only hexadecimal ones are cut, so that any other letter can be found in the dictionary.
size_t KeptBytesOf(std::string_view term, std::string_view previous, std::string_view next) {
  constexpr size_t kLeastCutBytes = 6;
  // With this, about one in thirty absent ids is taken for a neighbour.
  constexpr size_t kSpareBytes = 1;
  const std::string_view token = TokenOfTerm(term);
  if (token.size() < kLeastCutBytes) return term.size();
  const size_t kept =
      std::max(SharedPrefixBytes(term, previous), SharedPrefixBytes(term, next)) + 1 + kSpareBytes;
  return kept < token.size() ? kept : term.size();
}

}  // namespace

DictionaryEntry WriteVariables(const Buffer<TextItem>& occurrences, const Buffer<char>& variables,
                               uint32_t run_rows, TokenFilterWriter& filter, CheckedWriter& out) {
  const auto header_of = [&](size_t i) -> const VariableHeader& {
    return VariableHeader::At(variables, occurrences[i].text);
  };
  DictionaryWriter dictionary(ListForm::kRowsOrGranules, Codec::kZstd);
  PackedSetWriter sets;
  Buffer<uint32_t> rows;
  Buffer<uint32_t> granules;
  Buffer<char> cut(kMaxVariableBytes);
  Buffer<char> longest(GranulesOf(run_rows), 0);
  std::string_view previous;
  CancelPacer pacer;
  for (size_t at = 0; at < occurrences.size();) {
    const VariableHeader& variable = header_of(at);
    TermInfo info{.offset = sets.bits()};
    rows.clear();
    granules.clear();
    do {
      constexpr size_t kLookAhead = 16;
      if (at + kLookAhead < occurrences.size() && occurrences[at + kLookAhead].key != 0) {
        __builtin_prefetch(&header_of(at + kLookAhead));
      }
      const uint32_t row = occurrences[at].payload & kRowOfPayload;
      info.flags |= occurrences[at].payload >> kPayloadFlagsShift;
      if (rows.empty() || rows.back() != row) rows.push_back(row);
      if (granules.empty() || granules.back() != row / kGranuleRows)
        granules.push_back(row / kGranuleRows);
    } while (++at < occurrences.size() && occurrences[at].key == 0);
    pacer.Step(rows.size());

    info.flags &= Token::kRecased | Token::kAltered;
    const bool is_hexadecimal = IsHexadecimal(variable.token());
    info.is_exact = DeservesExactRows(is_hexadecimal, rows.size(), granules.size());
    info.count = info.is_exact ? rows.size() : granules.size();
    sets.Add(info.is_exact ? rows : granules, info.is_exact ? run_rows : GranulesOf(run_rows));
    filter.Add(variable.token());
    for (const uint32_t granule : granules) {
      longest[granule] =
          static_cast<char>(std::max<uint8_t>(longest[granule], variable.token_bytes));
    }

    std::string_view term = variable.term();
    const std::string_view next = at < occurrences.size() ? header_of(at).term() : "";
    const size_t kept =
        info.is_exact || !is_hexadecimal ? term.size() : KeptBytesOf(term, previous, next);
    previous = term;
    info.is_cut = kept < term.size();
    if (info.is_cut) {
      CopyWithSlack(term.data(), kept, cut.data());
      cut[kept] = kCutMark;
      term = {cut.data(), kept + 1};
    }
    dictionary.Add(term, info);
  }
  out.Append(ViewOf(longest));
  const uint64_t offset = out.size();
  out.Append(sets.bytes());
  return dictionary.Finish(out, offset);
}

}  // namespace columnar::part
