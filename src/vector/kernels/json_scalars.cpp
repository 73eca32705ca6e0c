#include "vector/kernels/json_scalars.h"

#include "segment/jsonb.h"

namespace columnar::json_scalars {
namespace {

std::string_view DocumentOf(jsonb::Value value, Buffer<char>& document) {
  document.clear();
  ByteWriter writer(document);
  jsonb::WriteDocument(value, writer);
  return ViewOf(document);
}

}  // namespace

std::optional<Decimal> ToDecimal(std::string_view document) {
  // A number is a numeric with its varlena header.
  constexpr size_t kHeader = sizeof(uint32_t);
  const jsonb::Value value = jsonb::Root(document);
  if (value.type != jsonb::Type::kNumber || value.bytes.size() <= kHeader ||
      LoadUnaligned<uint32_t>(value.bytes.data()) != value.bytes.size() << 2) {
    return std::nullopt;
  }
  return columnar::ToDecimal(NumericView(value.bytes.substr(kHeader)));
}

std::optional<bool> ToBoolean(std::string_view document) {
  const jsonb::Type type = jsonb::Root(document).type;
  if (type != jsonb::Type::kTrue && type != jsonb::Type::kFalse) return std::nullopt;
  return type == jsonb::Type::kTrue;
}

std::optional<MaybeText> ToText::operator()(std::string_view document) {
  const jsonb::Value value = jsonb::Root(document);
  switch (value.type) {
    case jsonb::Type::kString:
      return MaybeText{value.bytes};
    case jsonb::Type::kTrue:
      return MaybeText{"true"};
    case jsonb::Type::kFalse:
      return MaybeText{"false"};
    case jsonb::Type::kNull:
      return MaybeText{{}, true};
    default:
      const std::optional<Decimal> number = ToDecimal(document);
      return number ? std::optional(MaybeText{print_(*number)}) : std::nullopt;
  }
}

std::string_view FromText::operator()(std::string_view text) {
  return DocumentOf({jsonb::Type::kString, text}, document);
}

std::string_view FromInteger::operator()(int64_t value) {
  // With room for reads past its end, as in a Buffer.
  std::array<char, jsonb::kMaxNumberBytes + Buffer<char>::kSlackBytes> number{};
  return DocumentOf(
      {jsonb::Type::kNumber, {number.data(), jsonb::WriteInteger(value, number.data())}}, document);
}

}  // namespace columnar::json_scalars
