#include "ingest/records/json_reader.h"

#include <simdjson.h>

#include <bit>

#include "ingest/records/json_repair.h"
#include "ingest/records/json_writer.h"
#include "ingest/records/refusal.h"

namespace columnar::ingest {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

element Unwrap(JsonValue::Handle handle) { return std::bit_cast<element>(handle); }
JsonValue Wrap(element value) { return JsonValue(std::bit_cast<JsonValue::Handle>(value)); }

template <typename Value>
std::optional<Value> As(JsonValue::Handle handle) {
  Value value{};
  if (Unwrap(handle).get(value) != simdjson::SUCCESS) return {};
  return value;
}

}  // namespace

JsonValue::Kind JsonValue::kind() const {
  switch (Unwrap(handle_).type()) {
    case element_type::NULL_VALUE:
      return Kind::kNull;
    case element_type::BOOL:
      return Kind::kBoolean;
    case element_type::STRING:
      return Kind::kString;
    case element_type::ARRAY:
      return Kind::kArray;
    case element_type::OBJECT:
      return Kind::kObject;
    default:
      return Kind::kNumber;
  }
}

std::optional<std::string_view> JsonValue::AsString() const {
  return As<std::string_view>(handle_);
}

std::optional<bool> JsonValue::AsBoolean() const { return As<bool>(handle_); }

std::optional<JsonValue> JsonValue::Member(std::string_view key) const {
  element member;
  if (Unwrap(handle_).at_key(key).get(member) != simdjson::SUCCESS) return {};
  return Wrap(member);
}

std::string_view JsonValue::StringMember(std::string_view key) const {
  const std::optional<JsonValue> member = Member(key);
  return member ? member->AsString().value_or("") : "";
}

void JsonValue::ForEachElement(const std::function<void(JsonValue)>& visit) const {
  const auto array = As<simdjson::dom::array>(handle_);
  if (!array) throw BadRecord("found another kind of JSON value in place of an array");
  for (const element item : *array) visit(Wrap(item));
}

void JsonValue::ForEachMember(const std::function<void(std::string_view, JsonValue)>& visit) const {
  const auto object = As<simdjson::dom::object>(handle_);
  if (!object) throw BadRecord("found another kind of JSON value in place of an object");
  for (const auto [key, value] : *object) visit(key, Wrap(value));
}

void JsonValue::AppendJson(std::string& out) const {
  const element value = Unwrap(handle_);
  switch (value.type()) {
    case element_type::STRING:
      return AppendJsonString(out, value.get_string().value_unsafe());
    case element_type::DOUBLE:
      return AppendJsonNumber(out, value.get_double().value_unsafe());
    case element_type::INT64:
      out += std::to_string(value.get_int64().value_unsafe());
      return;
    case element_type::UINT64:
      out += std::to_string(value.get_uint64().value_unsafe());
      return;
    case element_type::BOOL:
      out += value.get_bool().value_unsafe() ? "true" : "false";
      return;
    case element_type::ARRAY:
      out += '[';
      ForEachElement([&](JsonValue item) {
        AppendJsonComma(out);
        item.AppendJson(out);
      });
      out += ']';
      return;
    case element_type::OBJECT:
      out += '{';
      ForEachMember([&](std::string_view key, JsonValue member) {
        AppendJsonComma(out);
        AppendJsonString(out, key);
        member.AppendJson(out += ':');
      });
      out += '}';
      return;
    default:
      out += "null";
  }
}

std::string JsonValue::ToText() const {
  if (const auto text = AsString()) return std::string(*text);
  std::string json;
  AppendJson(json);
  return json;
}

struct JsonParser::State {
  simdjson::dom::parser parser;
  simdjson::error_code error = simdjson::SUCCESS;
};

JsonParser::JsonParser(int deepest_nesting) : state_(std::make_unique<State>()) {
  if (state_->parser.allocate(0, deepest_nesting + 1) != simdjson::SUCCESS) throw std::bad_alloc();
}

JsonParser::~JsonParser() = default;

std::optional<JsonValue> JsonParser::TryParse(std::string_view text) {
  element root;
  const auto parse = [&](std::string_view json) {
    state_->error =
        json.empty() ? simdjson::EMPTY : state_->parser.parse(json.data(), json.size()).get(root);
    if (state_->error == simdjson::MEMALLOC) throw std::bad_alloc();
    return state_->error == simdjson::SUCCESS;
  };
  if (!MayHaveLongDecimal(text)) {
    if (parse(text)) return Wrap(root);
    if (state_->error == simdjson::DEPTH_ERROR) return {};
  }
  if (parse(RepairedJson(text))) return Wrap(root);
  return {};
}

JsonValue JsonParser::Parse(std::string_view text) {
  if (const std::optional<JsonValue> root = TryParse(text)) return *root;
  throw Refusal(std::string("invalid JSON: ") + simdjson::error_message(state_->error));
}

}  // namespace columnar::ingest
