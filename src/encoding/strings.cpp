#include "encoding/strings.h"

#include "encoding/digit_strings.h"
#include "encoding/hex_strings.h"
#include "encoding/pattern_strings.h"
#include "encoding/plain_strings.h"

namespace columnar {

void EncodeStrings(StringList values, Encoder& out) {
  COLUMNAR_ASSERT(values.size() >= 1 && values.size() <= kMaxStreamValues);
  if (TryEncodeDigits(values, out) || TryEncodeHex(values, out)) return;
  if (!out.writes_pieces() && TryEncodePatterns(values, out)) return;
  EncodePlainStrings(values, out);
}

void DecodeStrings(ByteReader& in, uint32_t count, Wanted wanted, Column& out) {
  const ByteReader::Nesting nesting(in);
  switch (ReadEncoding(in)) {
    case Encoding::kPlain:
      return DecodePlainStrings(in, count, wanted, out);
    case Encoding::kHex:
      return DecodeHex(in, count, wanted, out);
    case Encoding::kDigits:
      return DecodeDigits(in, count, wanted, out);
    case Encoding::kPattern:
      return DecodePatterns(in, count, wanted, out);
    default:
      ThrowDamaged("Strings have an unknown encoding.");
  }
}

void DecodeStringsInAnyOrder(ByteReader& in, uint32_t count, Wanted wanted, Column& out,
                             Buffer<uint16_t>& entry_of) {
  entry_of.clear();
  if (ByteReader ahead = in; ReadEncoding(ahead) != Encoding::kPattern) {
    return DecodeStrings(in, count, wanted, out);
  }
  const ByteReader::Nesting nesting(in);
  ReadEncoding(in);
  DecodePatternsByGroup(in, count, wanted, out, entry_of);
}

}  // namespace columnar
