#pragma once

#include <string_view>

#include "base/buffer.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"
#include "text/part/text_sort.h"
#include "text/part/token_filter.h"

namespace columnar::part {

// One variable of a row, which its term follows in memory.
struct VariableHeader {
  uint8_t token_bytes;
  uint8_t term_bytes;
  uint8_t flags;  // a token's
  uint8_t code;   // which of its context's values it is, if those are few

  const char* text() const { return reinterpret_cast<const char*>(this + 1); }
  std::string_view token() const { return {text(), token_bytes}; }
  std::string_view term() const { return {text(), term_bytes}; }
  size_t size() const { return sizeof *this + term_bytes; }

  static const VariableHeader& At(const Buffer<char>& variables, size_t offset) {
    return *reinterpret_cast<const VariableHeader*>(&variables[offset]);
  }
};

// An occurrence's payload is its row and its flags.
inline constexpr int kPayloadFlagsShift = 24;
inline constexpr uint32_t kRowOfPayload = (1 << kPayloadFlagsShift) - 1;

inline TextItem OccurrenceOfVariable(const Buffer<char>& variables, uint32_t offset, uint32_t row) {
  const VariableHeader& variable = VariableHeader::At(variables, offset);
  return {SortKeyOf(variable.term()), offset, row | uint32_t{variable.flags} << kPayloadFlagsShift};
}

// Writes the size of each granule's longest variable, and their dictionary. `occurrences` were in
// the order of their rows when SortByText sorted them.
DictionaryEntry WriteVariables(const Buffer<TextItem>& occurrences, const Buffer<char>& variables,
                               uint32_t run_rows, TokenFilterWriter& filter, CheckedWriter& out);

}  // namespace columnar::part
