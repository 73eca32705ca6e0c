#include "engine/keys/normal_keys.h"

#include <bit>
#include <cmath>

#include "base/byte_writer.h"
#include "segment/jsonb.h"
#include "vector/column_access.h"
#include "vector/numeric.h"

namespace columnar {
namespace {

void AppendUnpadded(std::string_view text, Buffer<char>& out) {
  out.append(text.data(), text.find_last_not_of(' ') + 1);
}

// Lists a container's children, and writes all of it but those that are containers, which it leaves
// in `pending`. Keys are sorted already.
void AppendNormalContainer(std::string_view container, std::vector<std::string_view>& pending,
                           Buffer<char>& out) {
  ByteReader in(container);
  ByteWriter writer(out);
  const auto header = in.Fixed<uint32_t>();
  writer.Fixed(header);
  const size_t children =
      size_t{header & jsonb::kCountMask} * ((header & jsonb::kObjectFlag) != 0 ? 2 : 1);
  ByteReader entries(in.Bytes(children * sizeof(uint32_t)));
  const std::string_view data = in.Bytes(in.remaining());
  for (size_t child = 0, begin = 0; child < children; ++child) {
    const auto entry = entries.Fixed<uint32_t>();
    const size_t end =
        (entry & jsonb::kLengthMask) + ((entry & jsonb::kHasOffsetFlag) != 0 ? 0 : begin);
    const jsonb::Type type = jsonb::TypeOfEntry(entry);
    if (jsonb::IsAligned(type)) begin = (begin + 3) / 4 * 4;
    CheckIntact(begin <= end && end <= data.size(), "A jsonb value lies outside its document.");
    const std::string_view bytes = data.substr(begin, end - begin);
    begin = end;
    writer.Byte(static_cast<uint8_t>(type));
    if (type == jsonb::Type::kContainer) {
      pending.push_back(bytes);
    } else if (type == jsonb::Type::kNumber) {
      CheckIntact(!bytes.empty(), "A jsonb number is empty.");
      ByteReader number(bytes);
      number.Bytes((bytes[0] & 1) != 0 ? 1 : sizeof(uint32_t));  // its varlena header
      const size_t before = out.size();
      AppendNormalNumeric(number.Bytes(number.remaining()), out);
      writer.Varint(out.size() - before);
    } else {
      writer.Sized(bytes);
    }
  }
}

void AppendNormalJsonb(std::string_view document, Buffer<char>& out) {
  std::vector<std::string_view> pending;
  AppendNormalContainer(document, pending, out);
  while (!pending.empty()) {
    const std::string_view container = pending.back();
    pending.pop_back();
    AppendNormalContainer(container, pending, out);
  }
}

class NormalKey final : public Expression {
 public:
  NormalKey(KeyForm form, ExpressionPtr value) : form_(form), value_(std::move(value)) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    const Column& values = value_->Evaluate(batch, rows);
    normal_.Reset(KindOfNormalKey(form_, values.kind));
    normal_.rows = values.rows;
    normal_.nulls = values.nulls;
    normal_.codes = values.codes;
    if (form_ == KeyForm::kFloat) {
      normal_.integers.resize(values.entries());
      std::ranges::transform(values.floats, normal_.integers.begin(), NormalFloat);
    } else if (form_ == KeyForm::kUnsigned) {
      normal_.integers.resize(values.entries());
      std::ranges::transform(values.integers, normal_.integers.begin(),
                             [](int64_t value) { return static_cast<uint32_t>(value); });
    } else {
      NormalizeBytes(values, rows);
    }
    return normal_;
  }

 private:
  void NormalizeBytes(const Column& values, Rows rows) {
    // Other entries need not be values of the type.
    is_used_.assign(values.entries(), 0);
    for (const uint16_t row : rows) is_used_[values.EntryOf(row)] |= values.IsNull(row) ? 0 : 1;
    const auto append = form_ == KeyForm::kNumeric    ? AppendNormalNumeric
                        : form_ == KeyForm::kPadded   ? AppendUnpadded
                        : form_ == KeyForm::kInterval ? AppendNormalInterval
                                                      : AppendNormalJsonb;
    normal_.offsets.assign(is_used_.size() + 1, 0);
    for (uint32_t entry = 0; entry < is_used_.size(); ++entry) {
      if (is_used_[entry] != 0) append(values.BytesOfEntry(entry), normal_.bytes);
      normal_.offsets[entry + 1] = normal_.bytes.size();
    }
    CheckRoomFor(normal_, 0);
  }

  KeyForm form_;
  ExpressionPtr value_;
  Column normal_;
  Buffer<uint8_t> is_used_;
};

}  // namespace

int64_t NormalFloat(double value) {
  if (std::isnan(value)) return INT64_MAX;
  const auto bits = std::bit_cast<int64_t>(value + 0.0);
  return bits ^ ((bits >> 63) & INT64_MAX);
}

// A class, and then the weight and the digits as big-endian pairs of bytes. A negative number has
// them inverted, and ends with a byte above any digit's first, so that a longer one sorts earlier.
void AppendNormalNumeric(std::string_view number, Buffer<char>& out) {
  const NumericView view(number);
  const int digits = view.digits();
  const int sign = digits == 0 ? 0 : view.is_negative ? -1 : 1;
  ByteWriter writer(out);
  writer.Byte(1 + static_cast<int>(view.type) * 3 + sign);
  if (sign == 0) return;
  constexpr int kGreatestDigit = 0x3FFF;
  char* to = writer.Extend(sizeof(uint16_t) * (digits + 1));
  const auto put = [&to](int pair) {
    *to++ = static_cast<char>(pair >> 8);
    *to++ = static_cast<char>(pair);
  };
  put((sign < 0 ? ~view.weight : view.weight) ^ 0x8000);
  for (int place = 0; place < digits; ++place)
    put(view.digit(place) ^ (sign < 0 ? kGreatestDigit : 0));
  if (sign < 0) writer.Byte(0xFF);
}

void AppendNormalInterval(std::string_view interval, Buffer<char>& out) {
  constexpr __int128 kMicrosecondsOfDay = 86'400'000'000;
  ByteReader in(interval);
  const auto microseconds = in.Fixed<int64_t>();
  const int64_t days = in.Fixed<int32_t>();
  const __int128 span =
      microseconds + (days + int64_t{in.Fixed<int32_t>()} * 30) * kMicrosecondsOfDay;
  ByteWriter writer(out);
  // It has fewer than 80 bits.
  writer.Fixed(__builtin_bswap16(static_cast<uint16_t>(span >> 64) ^ 0x8000));
  writer.Fixed(__builtin_bswap64(static_cast<uint64_t>(span)));
}

ValueKind KindOfNormalKey(KeyForm form, ValueKind kind) {
  if (form == KeyForm::kAsItIs) return kind;
  return IsBytes(kind) ? ValueKind::kBytes : ValueKind::kInteger;
}

ExpressionPtr MakeNormalKey(KeyForm form, ExpressionPtr value) {
  if (form == KeyForm::kAsItIs) return value;
  return std::make_unique<NormalKey>(form, std::move(value));
}

}  // namespace columnar
