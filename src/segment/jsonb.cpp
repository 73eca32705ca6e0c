#include "segment/jsonb.h"

#include <cstring>

namespace columnar::jsonb {
namespace {

// A number is a varlena header, a word with its sign, scale and weight, and digits in base 10,000.
constexpr size_t kNumberHeaderBytes = 6;
constexpr uint16_t kShortNumberFlag = 0x8000;
constexpr uint16_t kNegativeFlag = 0x2000;
constexpr uint64_t kDigitBase = 10000;
constexpr size_t kMaxIntegerDigits = 5;

class Children {
 public:
  Children(std::string_view container, size_t count) {
    ByteReader in(container);
    in.Fixed<uint32_t>();
    entries_ = in.Bytes(count * sizeof(uint32_t)).data();
    data_ = in.Bytes(in.remaining());
  }

  Value operator[](size_t index) const {
    size_t begin = 0;
    for (size_t i = index; i-- > 0;) {
      begin += Entry(i) & kLengthMask;
      if ((Entry(i) & kHasOffsetFlag) != 0) break;
    }
    const uint32_t entry = Entry(index);
    const size_t end = (entry & kLengthMask) + ((entry & kHasOffsetFlag) != 0 ? 0 : begin);
    const Type type = TypeOfEntry(entry);
    if (IsAligned(type)) begin += -begin % 4;
    CheckIntact(begin <= end && end <= data_.size(), "A jsonb value is out of bounds.");
    return {type, data_.substr(begin, end - begin)};
  }

 private:
  uint32_t Entry(size_t index) const {
    return LoadUnaligned<uint32_t>(entries_ + index * sizeof(uint32_t));
  }

  const char* entries_;
  std::string_view data_;
};

}  // namespace

Value Root(std::string_view document) {
  if ((ByteReader(document).Fixed<uint32_t>() & kScalarFlag) != 0) return Children(document, 1)[0];
  return {Type::kContainer, document};
}

void WriteDocument(Value value, ByteWriter& out) {
  if (value.type != Type::kContainer) {
    out.Fixed<uint32_t>(kArrayFlag | kScalarFlag | 1);
    out.Fixed<uint32_t>(kHasOffsetFlag | static_cast<uint32_t>(value.type) << kTypeShift |
                        value.bytes.size());
  }
  out.Bytes(value.bytes);
}

std::optional<Value> FindKey(Value value, std::string_view key) {
  if (!IsObject(value)) return std::nullopt;
  const size_t pairs = LoadUnaligned<uint32_t>(value.bytes.data()) & kCountMask;
  const Children children(value.bytes, 2 * pairs);
  // Keys are in order of length, then of bytes.
  for (size_t low = 0, high = pairs; low < high;) {
    const size_t middle = (low + high) / 2;
    const std::string_view found = children[middle].bytes;
    if (found == key) return children[pairs + middle];
    if (found.size() != key.size() ? found.size() < key.size() : found < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

std::optional<int64_t> ToInteger(std::string_view number) {
  const size_t size = number.size();
  if (size < kNumberHeaderBytes || size % 2 != 0) return std::nullopt;
  if (LoadUnaligned<uint32_t>(number.data()) != size << 2) return std::nullopt;
  const auto header = LoadUnaligned<uint16_t>(number.data() + sizeof(uint32_t));
  const size_t digits = (size - kNumberHeaderBytes) / 2;
  if (digits == 0) return header == kShortNumberFlag ? std::optional<int64_t>(0) : std::nullopt;

  // Any scale, or another format, leaves more here than a weight.
  const size_t weight = (header ^ kShortNumberFlag) & ~kNegativeFlag;
  if (weight >= kMaxIntegerDigits || digits > weight + 1) return std::nullopt;
  uint64_t magnitude = 0;
  for (size_t i = 0; i <= weight; ++i) {
    uint16_t digit = 0;
    if (i < digits) {
      digit = LoadUnaligned<uint16_t>(number.data() + kNumberHeaderBytes + 2 * i);
      if (digit >= kDigitBase || (digit == 0 && (i == 0 || i == digits - 1))) return std::nullopt;
    }
    if (magnitude > INT64_MAX / kDigitBase) return std::nullopt;
    magnitude = magnitude * kDigitBase + digit;
  }
  if (magnitude > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>((header & kNegativeFlag) != 0 ? 0 - magnitude : magnitude);
}

size_t WriteInteger(int64_t value, char* out) {
  uint16_t digits[kMaxIntegerDigits];  // the least significant first
  size_t count = 0;
  for (uint64_t rest = value < 0 ? 0 - static_cast<uint64_t>(value) : value; rest > 0;
       rest /= kDigitBase) {
    digits[count++] = rest % kDigitBase;
  }
  const uint16_t header =
      kShortNumberFlag | (value < 0 ? kNegativeFlag : 0) | (count == 0 ? 0 : count - 1);
  size_t zeros = 0;
  while (zeros < count && digits[zeros] == 0) ++zeros;
  size_t size = kNumberHeaderBytes;
  for (; count > zeros; size += 2) std::memcpy(out + size, &digits[--count], 2);
  const uint32_t varlena_header = size << 2;
  std::memcpy(out, &varlena_header, sizeof varlena_header);
  std::memcpy(out + sizeof varlena_header, &header, sizeof header);
  return size;
}

}  // namespace columnar::jsonb
