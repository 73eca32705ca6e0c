#include "ingest/protocols/otlp_labels.h"

#include "ingest/protocols/protobuf.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {
namespace {

std::string WithUnderscores(std::string_view name, bool keeps_colons,
                            std::string_view before_digit) {
  std::string out(!name.empty() && IsDigit(name[0]) ? before_digit : "");
  // Letters outside ASCII stay, or names in other scripts would all become the same.
  for (const char c : name) {
    const bool stays =
        IsLetterOrDigit(c) || static_cast<signed char>(c) < 0 || (keeps_colons && c == ':');
    out += stays ? c : '_';
  }
  return out;
}

}  // namespace

std::string PrometheusMetricName(std::string_view name) { return WithUnderscores(name, true, "_"); }

void SetLabels(LabelMap& labels, std::string_view message, uint32_t field,
               std::string_view prefix) {
  std::map<std::string_view, std::string_view> attributes;
  ForEachField(message, field, [&](std::string_view key_value) {
    attributes[BytesOf(key_value, 1)] = BytesOf(key_value, 2);
  });
  // The values of keys that become one name are joined in the keys' order, as Prometheus does.
  LabelMap own;
  for (const auto& [key, value] : attributes) {
    const auto [entry, is_new] =
        own.try_emplace(std::string(prefix) + WithUnderscores(key, false, "key_"));
    if (!is_new) entry->second += ';';
    AppendValueText(entry->second, value);
  }
  for (auto& [name, value] : own) {
    // Without the label that is in the way, the series of two senders could become one.
    const auto other = labels.find(name);
    if (other != labels.end() && other->second != value) {
      labels.try_emplace("resource_" + name, other->second);
    }
    labels[name] = std::move(value);
  }
}

LabelMap LabelsOfScope(const OtlpScope& scope) {
  LabelMap labels;
  SetLabels(labels, scope.resource, 1);
  SetLabels(labels, scope.scope, 3, "otel_scope_");
  const auto space = labels.find("service_namespace");
  labels.try_emplace(
      "job", (space != labels.end() ? space->second + "/" : "") + scope.origin.service_name);
  labels.try_emplace("instance", scope.origin.service_instance_id);
  labels.try_emplace("otel_scope_name", scope.origin.scope_name);
  labels.try_emplace("otel_scope_version", scope.origin.scope_version);
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

}  // namespace columnar::ingest
