#include "segment/jsonb.h"

#include <algorithm>
#include <cstring>

namespace columnar::jsonb {
namespace {

// A number is a varlena header, a word with its sign, scale and weight, and digits in base 10,000.
constexpr size_t kNumberHeaderBytes = 6;
constexpr uint16_t kShortNumberFlag = 0x8000;
constexpr uint16_t kNegativeFlag = 0x2000;
constexpr int kScaleShift = 7;
constexpr int kWeightMask = 0x7F;  // two's complement
constexpr uint64_t kDigitBase = 10000;
constexpr uint32_t kPowersOfTen[] = {1, 10, 100, 1000};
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

// Whether a value of a known type would be the same after WriteDocument and Root.
bool IsWellFormed(Value value) {
  if (value.type == Type::kString || value.type == Type::kNumber) return true;
  if (value.type != Type::kContainer) return value.type < Type::kContainer && value.bytes.empty();
  return value.bytes.size() >= sizeof(uint32_t) &&
         (LoadUnaligned<uint32_t>(value.bytes.data()) & kScalarFlag) == 0;
}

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
  for (size_t low = 0, high = pairs; low < high;) {
    const size_t middle = (low + high) / 2;
    const std::string_view found = children[middle].bytes;
    if (found == key) return children[pairs + middle];
    if (KeyPrecedes(found, key)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

void ListChildren(std::string_view container, Buffer<Value>& out) {
  const auto header = ByteReader(container).Fixed<uint32_t>();
  const size_t count = size_t{header & kCountMask} * ((header & kObjectFlag) != 0 ? 2 : 1);
  const Children children(container, count);
  out.resize(count);
  for (size_t i = 0; i < count; ++i) out[i] = children[i];
}

bool SplitObject(std::string_view bytes, Buffer<Member>& out) {
  if (!IsObject({Type::kContainer, bytes})) return false;
  const size_t pairs = LoadUnaligned<uint32_t>(bytes.data()) & kCountMask;
  const size_t header_size = (1 + 2 * pairs) * sizeof(uint32_t);
  if (header_size > bytes.size() || bytes.size() > kLengthMask) return false;
  const char* data = bytes.data() + header_size;
  const size_t size = bytes.size() - header_size;
  out.resize(pairs);
  Member* members = out.data();
  size_t end = 0;
  for (size_t i = 0; i < 2 * pairs; ++i) {
    const auto entry = LoadUnaligned<uint32_t>(bytes.data() + (1 + i) * sizeof(uint32_t));
    const bool has_offset = i % kOffsetStride == 0;
    if (((entry & kHasOffsetFlag) != 0) != has_offset) return false;
    size_t begin = end;
    end = (entry & kLengthMask) + (has_offset ? 0 : begin);
    if (end < begin || end > size) return false;
    const Type type = TypeOfEntry(entry);
    if (i < pairs) {
      members[i].key = {data + begin, end - begin};
      if (type != Type::kString) return false;
      if (i > 0 && !KeyPrecedes(members[i - 1].key, members[i].key)) return false;
      continue;
    }
    for (; IsAligned(type) && begin % 4 != 0; ++begin) {
      if (begin == end || data[begin] != 0) return false;
    }
    members[i - pairs].value = {type, {data + begin, end - begin}};
    if (!IsWellFormed(members[i - pairs].value)) return false;
  }
  return end == size;
}

void WriteObject(std::span<const Member> members, Buffer<char>& out) {
  const size_t start = out.size();
  const size_t header_size = (1 + 2 * members.size()) * sizeof(uint32_t);
  size_t most = header_size;
  for (const Member& member : members) most += member.key.size() + member.value.bytes.size() + 3;
  out.resize(start + most);
  char* entries = &out[start];
  char* const data = entries + header_size;
  const uint32_t header = kObjectFlag | members.size();
  std::memcpy(entries, &header, sizeof header);
  uint32_t index = 0;
  uint32_t end = 0;
  const auto add = [&](Type type, std::string_view bytes) {
    const uint32_t begin = end;
    if (IsAligned(type)) {
      std::memset(data + end, 0, 4);
      end += -end % 4;
    }
    if (!bytes.empty()) CopyWithSlack(bytes.data(), bytes.size(), data + end);
    end += bytes.size();
    const uint32_t entry = static_cast<uint32_t>(type) << kTypeShift |
                           (index % kOffsetStride == 0 ? kHasOffsetFlag | end : end - begin);
    std::memcpy(entries + ++index * sizeof entry, &entry, sizeof entry);
  };
  for (const Member& member : members) add(Type::kString, member.key);
  for (const Member& member : members) add(member.value.type, member.value.bytes);
  out.resize(start + header_size + end);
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

std::optional<Decimal> ToDecimal(std::string_view number) {
  if (number.size() < kNumberHeaderBytes || number.size() > kMaxNumberBytes) return std::nullopt;
  const auto header = LoadUnaligned<uint16_t>(number.data() + sizeof(uint32_t));
  const int scale = header >> kScaleShift & kMaxDecimalScale;
  const int weight = (header & kWeightMask / 2) - (header & (kWeightMask / 2 + 1));
  const int count = static_cast<int>(number.size() - kNumberHeaderBytes) / 2;
  __int128 digits = 0;
  for (int i = 0; i < count; ++i) {
    digits = digits * kDigitBase + LoadUnaligned<uint16_t>(&number[kNumberHeaderBytes + 2 * i]);
  }
  int shift = 4 * (weight + 1 - count) + scale;
  for (; shift > 0 && digits <= INT64_MAX; --shift) digits *= 10;
  if (shift < 0 && shift > -4) digits /= kPowersOfTen[-shift];
  if (scale == 0 || digits > INT64_MAX) return std::nullopt;

  // Whatever else is odd about the number shows here.
  const Decimal decimal{static_cast<int64_t>((header & kNegativeFlag) != 0 ? -digits : digits),
                        scale};
  char written[kMaxNumberBytes];
  if (std::string_view(written, WriteDecimal(decimal, written)) != number) return std::nullopt;
  return decimal;
}

size_t WriteInteger(int64_t value, char* out) { return WriteDecimal({value, 0}, out); }

size_t WriteDecimal(Decimal value, char* out) {
  uint16_t digits[kMaxIntegerDigits + 1];  // the least significant first
  size_t count = 0;
  uint64_t rest = value.digits < 0 ? 0 - static_cast<uint64_t>(value.digits) : value.digits;
  // The decimal point falls between two digits, so the last of them may be partly zeros.
  if (const int decimals = value.scale % 4; decimals != 0 && rest > 0) {
    digits[count++] = rest % kPowersOfTen[decimals] * kPowersOfTen[4 - decimals];
    rest /= kPowersOfTen[decimals];
  }
  for (; rest > 0; rest /= kDigitBase) digits[count++] = rest % kDigitBase;
  const int weight = count == 0 ? 0 : static_cast<int>(count) - 1 - (value.scale + 3) / 4;
  const uint16_t header = kShortNumberFlag | (value.digits < 0 ? kNegativeFlag : 0) |
                          value.scale << kScaleShift | (weight & kWeightMask);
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
