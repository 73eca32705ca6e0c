#include "encoding/integers.h"

#include <algorithm>

#include "encoding/bit_packed.h"
#include "encoding/byte_coded.h"
#include "encoding/delta.h"
#include "encoding/integer_dictionary.h"
#include "encoding/integer_plan.h"
#include "encoding/run_length.h"
#include "encoding/scaled.h"
#include "encoding/simd_kernels.h"

namespace columnar {
namespace {

template <typename T>
void EncodeWidened(std::span<const T> values, Encoder& out) {
  Buffer<int64_t> wide(values.size());
  std::copy(values.begin(), values.end(), wide.begin());
  EncodeIntegers(wide, out);
}

template <typename T>
void DecodeBelow(ByteReader& in, size_t count, size_t limit, Buffer<T>& out) {
  DecodeIntegers(in, count, out);
  CheckIntact(count == 0 || GreatestOf(out) < limit, "A code is out of range.");
}

}  // namespace

void EncodeIntegers(Integers values, Encoder& out, int levels) {
  COLUMNAR_ASSERT(values.size() <= kMaxStreamValues);
  if (values.empty()) return;
  const IntegerSummary summary = SummarizeIntegers(values);
  if (summary.min == summary.max) {
    out.Begin(Encoding::kConstant);
    out.Signed(summary.min);
    return;
  }
  const IntegerPlan plan = PlanIntegers(values, summary, levels, out.compression().codec);
  // A plan rests on a sample, so those that the other values can defeat may decline.
  switch (plan.encoding) {
    case Encoding::kDelta:
      return EncodeDelta(values, out, levels - 1);
    case Encoding::kRunLength:
      return EncodeRunLength(values, out, levels - 1);
    case Encoding::kDictionary:
      if (TryEncodeIntegerDictionary(values, plan.packing.bits, out, levels - 1)) return;
      break;
    case Encoding::kScaled:
      if (TryEncodeScaled(values, summary.min, plan.divisor, out, levels - 1)) return;
      break;
    case Encoding::kByteCoded:
      if (TryEncodeByteCoded(values, summary.min, plan.packing.bits, out)) return;
      break;
    default:
      break;
  }
  EncodeBitPacked(values, summary, plan.packing, out);
}

void EncodeIntegers(std::span<const uint16_t> values, Encoder& out) { EncodeWidened(values, out); }
void EncodeIntegers(std::span<const uint8_t> values, Encoder& out) { EncodeWidened(values, out); }

template <typename T>
void DecodeIntegers(ByteReader& in, std::span<T> out) {
  if (out.empty()) return;
  const ByteReader::Nesting nesting(in);
  switch (ReadEncoding(in)) {
    case Encoding::kConstant:
      return FillIntegers(out, static_cast<T>(in.Signed()));
    case Encoding::kBitPacked:
      return DecodeBitPacked(in, out);
    case Encoding::kDelta:
      return DecodeDelta(in, out);
    case Encoding::kRunLength:
      return DecodeRunLength(in, out);
    case Encoding::kDictionary:
      return DecodeIntegerDictionary(in, out);
    case Encoding::kScaled:
      return DecodeScaled(in, out);
    case Encoding::kByteCoded:
      return DecodeByteCoded(in, out);
    default:
      ThrowDamaged("Integers have an unknown encoding.");
  }
}

template void DecodeIntegers(ByteReader&, std::span<int64_t>);
template void DecodeIntegers(ByteReader&, std::span<uint16_t>);
template void DecodeIntegers(ByteReader&, std::span<uint8_t>);

void DecodeIndexes(ByteReader& in, size_t count, size_t limit, Buffer<uint16_t>& out) {
  DecodeBelow(in, count, limit, out);
}

void DecodeIndexes(ByteReader& in, size_t count, size_t limit, Buffer<uint8_t>& out) {
  DecodeBelow(in, count, limit, out);
}

}  // namespace columnar
