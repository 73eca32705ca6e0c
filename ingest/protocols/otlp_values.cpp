#include "ingest/protocols/otlp_values.h"

#include "ingest/protocols/protobuf.h"
#include "ingest/records/copy_rows.h"
#include "ingest/records/limits.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

constexpr uint32_t kStringValue = Delimited(1);
constexpr uint32_t kBoolValue = Varint(2);
constexpr uint32_t kIntValue = Varint(3);
constexpr uint32_t kDoubleValue = Fixed64(4);
constexpr uint32_t kArrayValue = Delimited(5);
constexpr uint32_t kMapValue = Delimited(6);
constexpr uint32_t kBytesValue = Delimited(7);

// The last of the fields counts, as they are a oneof. Its key is 0 if there is none.
Fields ChosenValue(std::string_view any_value) {
  Fields chosen("");
  for (Fields fields(any_value); fields.Next();) {
    if (fields.key() <= kBytesValue) chosen = fields;
  }
  return chosen;
}

std::pair<std::string_view, std::string_view> SplitKeyValue(std::string_view key_value) {
  std::string_view key, value;
  for (Fields fields(key_value); fields.Next();) {
    if (fields.key() == Delimited(1)) key = fields.bytes();
    if (fields.key() == Delimited(2)) value = fields.bytes();
  }
  return {key, value};
}

void AppendValueJson(std::string& out, std::string_view any_value, int depth) {
  if (depth > kDeepestNesting) {
    throw BadRecord("a value is nested more than " + std::to_string(kDeepestNesting) + " deep");
  }
  const Fields value = ChosenValue(any_value);
  switch (value.key()) {
    case kStringValue:
      return AppendJsonString(out, value.bytes());
    case kBytesValue:
      return AppendJsonString(out, Base64(value.bytes()));
    case kDoubleValue:
      return AppendJsonNumber(out, value.real());
    case kBoolValue:
      out += value.number() != 0 ? "true" : "false";
      return;
    case kIntValue:
      out += std::to_string(value.signed_number());
      return;
    case kArrayValue:
      out += '[';
      ForEachField(value.bytes(), 1, [&](std::string_view element) {
        AppendJsonComma(out);
        AppendValueJson(out, element, depth + 1);
      });
      out += ']';
      return;
    case kMapValue:
      out += '{';
      ForEachField(value.bytes(), 1, [&](std::string_view key_value) {
        const auto [key, member] = SplitKeyValue(key_value);
        AppendJsonComma(out);
        AppendJsonString(out, key);
        AppendValueJson(out += ':', member, depth + 1);
      });
      out += '}';
      return;
    default:
      out += "null";
  }
}

std::string EntityJson(std::string_view entity) {
  JsonObject json;
  json.TextIfAny("schema_url", BytesOf(entity, 1)).Text("type", BytesOf(entity, 2));
  for (const auto& [field, name] : {std::pair{3, "id_keys"}, std::pair{4, "description_keys"}}) {
    std::string& keys = json.Key(name) += '[';
    ForEachField(entity, field, [&](std::string_view key) {
      AppendJsonComma(keys);
      AppendJsonString(keys, key);
    });
    keys += ']';
  }
  return json.Closed();
}

void ReadResource(std::string_view resource, Origin& origin) {
  ForEachField(resource, 1, [&](std::string_view key_value) {
    AddAttribute(origin.resource_attributes, key_value);
    const auto [key, value] = SplitKeyValue(key_value);
    std::string* column = key == "service.name"          ? &origin.service_name
                          : key == "service.instance.id" ? &origin.service_instance_id
                                                         : nullptr;
    if (column != nullptr) AppendValueText(column->erase(), value);
  });
  origin.details.IntegerIfAny("resource_dropped_attributes_count",
                              static_cast<uint32_t>(NumberOf(resource, Varint(2))));
  std::string entities = "[";
  ForEachField(resource, 3, [&](std::string_view entity) {
    CheckDecodedSize(entities.size());
    AppendJsonComma(entities);
    entities += EntityJson(entity);
  });
  if (entities.size() > 1) origin.details.Json("entity_refs", entities + ']');
}

void ReadScope(std::string_view scope, Origin& origin) {
  origin.scope_name = BytesOf(scope, 1);
  origin.scope_version = BytesOf(scope, 2);
  origin.scope_attributes.Clear();
  ForEachField(scope, 3,
               [&](std::string_view pair) { AddAttribute(origin.scope_attributes, pair); });
  origin.details.IntegerIfAny("scope_dropped_attributes_count",
                              static_cast<uint32_t>(NumberOf(scope, Varint(4))));
}

// Returns why it failed, or nothing.
template <typename Read>
std::string FaultOf(const Read& read) {
  Rejections fault;
  fault.Guard(read);
  return fault.first_reason;
}

}  // namespace

void AddAttribute(JsonObject& attributes, std::string_view key_value) {
  const auto [key, value] = SplitKeyValue(key_value);
  AppendValueJson(attributes.Key(key), value, 1);
}

ValueForm AppendValueText(std::string& out, std::string_view any_value) {
  const Fields value = ChosenValue(any_value);
  switch (value.key()) {
    case 0:
      return ValueForm::kNone;
    case kStringValue:
      out += value.bytes();
      return ValueForm::kString;
    case kBytesValue:
      out += Base64(value.bytes());
      return ValueForm::kBytes;
    default:
      AppendValueJson(out, any_value, 1);
      return ValueForm::kJson;
  }
}

void ForEachOtlpRecord(std::string_view request, Rejections& rejections,
                       const std::function<void(const OtlpScope&, std::string_view)>& visit) {
  // Every record starts from a copy of its origin, even one that is rejected.
  size_t copied_bytes = 0;
  ForEachField(request, 1, [&](std::string_view of_resource) {
    OtlpScope scope{BytesOf(of_resource, 1), {}, {}};
    Origin& origin = scope.origin;
    const std::string resource_fault = FaultOf([&] { ReadResource(scope.resource, origin); });
    const JsonObject resource_details =
        origin.details.TextIfAny("resource_schema_url", BytesOf(of_resource, 3));
    ForEachField(of_resource, 2, [&](std::string_view of_scope) {
      CheckDecodedSize(copied_bytes += resource_details.open_text().size());
      scope.scope = BytesOf(of_scope, 1);
      origin.details = resource_details;
      origin.details.TextIfAny("scope_schema_url", BytesOf(of_scope, 3));
      const std::string fault = !resource_fault.empty()
                                    ? resource_fault
                                    : FaultOf([&] { ReadScope(scope.scope, origin); });
      ForEachField(of_scope, 2, [&](std::string_view record) {
        CheckDecodedSize(copied_bytes += origin.details.open_text().size() + scope.resource.size() +
                                         scope.scope.size());
        if (!fault.empty()) return rejections.Add(fault);
        rejections.Guard([&] { visit(scope, record); });
      });
    });
  });
}

}  // namespace columnar::ingest
