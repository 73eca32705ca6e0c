#include "text/part/json_terms.h"

#include "base/checksum.h"
#include "text/cancel_pacer.h"

namespace columnar::part {
namespace {

// As PostgreSQL prints it, unless it has more digits than 64 bits hold.
std::optional<std::string> TextOfJsonNumber(std::string_view number) {
  if (const std::optional<int64_t> integer = jsonb::ToInteger(number))
    return std::to_string(*integer);
  const std::optional<jsonb::Decimal> decimal = jsonb::ToDecimal(number);
  if (!decimal) return std::nullopt;
  const bool is_negative = decimal->digits < 0;
  std::string text = std::to_string(decimal->digits).substr(is_negative);
  const size_t scale = decimal->scale;
  if (text.size() <= scale) text.insert(0, scale + 1 - text.size(), '0');
  if (scale > 0) text.insert(text.size() - scale, 1, '.');
  return is_negative ? '-' + text : text;
}

class JsonFlattener {
 public:
  JsonFlattener(Tokenizer& tokenizer, ShapeBuilder& builder)
      : tokenizer_(tokenizer), builder_(builder) {}

  bool Add(jsonb::Value value, const JsonPathTerm& path, int depth) {
    pacer_.Step();
    builder_.AddWord(path.text());
    if (value.type == jsonb::Type::kContainer) return AddContainer(value, path, depth);
    if (value.type == jsonb::Type::kString) {
      AddText(value.bytes);
    } else if (const std::optional<std::string> text = TextOfJsonScalar(value)) {
      AddText(*text);
      if (WholePartOf(*text) == *text) return true;
      builder_.AddWord(path.text());
      AddText(WholePartOf(*text));
    } else if (value.type == jsonb::Type::kNumber) {
      builder_.AddWord(path.OfOpaqueValue());
    }
    return true;
  }

 private:
  // The flag keeps any text from passing for a path.
  void AddText(std::string_view text) { builder_.AddText(tokenizer_, text, Token::kAltered); }

  bool AddContainer(jsonb::Value container, const JsonPathTerm& path, int depth) {
    constexpr int kMostDepth = 64;
    if (depth == kMostDepth) return false;
    builder_.AddWord(path.OfContainer());
    Buffer<jsonb::Value> children;
    jsonb::ListChildren(container.bytes, children);
    const size_t keys = jsonb::IsObject(container) ? children.size() / 2 : 0;
    for (size_t i = keys; i < children.size(); ++i) {
      const JsonPathTerm child = keys > 0 ? path.Key(children[i - keys].bytes) : path.Element();
      if (!Add(children[i], child, depth + 1) || builder_.IsRowTooLarge()) return false;
    }
    return true;
  }

  Tokenizer& tokenizer_;
  ShapeBuilder& builder_;
  CancelPacer pacer_;
};

}  // namespace

std::optional<std::string> TextOfJsonScalar(jsonb::Value value) {
  if (value.type == jsonb::Type::kString) return std::string(value.bytes);
  if (value.type == jsonb::Type::kNumber) return TextOfJsonNumber(value.bytes);
  if (value.type == jsonb::Type::kNull) return std::nullopt;
  return value.type == jsonb::Type::kTrue ? "true" : "false";
}

JsonPathTerm JsonPathTerm::Key(std::string_view key) const {
  return Extended(std::to_string(key.size()).append(":").append(key));
}

JsonPathTerm JsonPathTerm::Element() const { return Extended("e"); }

JsonPathTerm JsonPathTerm::Extended(std::string_view step) const {
  constexpr size_t kMostPathBytes = 200;
  JsonPathTerm path = *this;
  path.text_ += step;
  if (path.text_.size() > kMostPathBytes || step.find(kJoinMark) != std::string_view::npos) {
    path.text_ = "\x04h" + std::to_string(StableHash(path.text_)) + 'h';
    path.is_unique_ = false;
  }
  return path;
}

bool AddJsonDocument(std::string_view document, Tokenizer& tokenizer, ShapeBuilder& builder) {
  return JsonFlattener(tokenizer, builder).Add(jsonb::Root(document), {}, 0);
}

}  // namespace columnar::part
