#include "encoding/string_dictionary.h"

#include <algorithm>

#include "encoding/integers.h"
#include "encoding/simd_kernels.h"
#include "encoding/string_interner.h"
#include "encoding/strings.h"

namespace columnar {
namespace {

// Values that have hardly repeated by now will not fill a block with repeats.
bool LooksUnique(uint32_t seen, uint32_t distinct) {
  return (seen == 256 && distinct > 253) || (seen == 2048 && distinct > 1536);
}

}  // namespace

bool TryBuildDictionary(const Column& column, uint32_t rows_per_entry, Column& out) {
  const uint32_t present = column.rows - CountEqual(column.nulls, 1);
  const uint32_t max_entries = present / rows_per_entry;
  if (max_entries == 0) return false;

  out.Reset(column.kind);
  out.codes.resize(column.rows);
  StringInterner interner;
  uint16_t code = 0;
  for (uint32_t row = 0, seen = 0; row < column.rows; ++row) {
    if (!column.IsNull(row)) {
      code = interner.Intern(column.BytesAt(row));
      if (code >= max_entries || LooksUnique(++seen, interner.size())) return false;
    }
    out.codes[row] = code;
  }
  for (uint32_t entry = 0; entry < interner.size(); ++entry) out.AppendBytes(interner[entry]);
  out.rows = column.rows;
  out.nulls = column.nulls;
  return true;
}

void EncodeStringDictionary(const Column& column, std::span<const uint16_t> codes, Encoder& out) {
  out.Begin(Encoding::kDictionary);
  out.Varint(column.entries());
  EncodeIntegers(codes, out);
  out.set_min_saving(codes.size() / 16);
  EncodeStrings(StringList::EntriesOf(column), out);
  out.set_min_saving(0);
}

void DecodeStringDictionary(ByteReader& in, uint32_t count, Wanted wanted, Column& out) {
  const uint32_t entries = in.VarintUpTo(count);
  DecodeIndexes(in, count, entries, out.codes);
  wanted.Keep(out.codes);
  if (wanted.all() || out.codes.size() >= entries / 8 + 2) {
    return DecodeStrings(in, entries, Wanted::All(), out);
  }
  Buffer<uint16_t> used = out.codes;
  std::sort(used.begin(), used.end());
  used.resize(std::unique(used.begin(), used.end()) - used.begin());
  for (uint16_t& code : out.codes) {
    code = std::lower_bound(used.begin(), used.end(), code) - used.begin();
  }
  DecodeStrings(in, entries, Wanted(used), out);
}

}  // namespace columnar
