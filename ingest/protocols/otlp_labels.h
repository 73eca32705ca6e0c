#pragma once

#include <map>
#include <string>
#include <string_view>

#include "ingest/protocols/otlp_values.h"

// OTLP's names and attributes as Prometheus has them, so that PromQL can select them.
namespace columnar::ingest {

using LabelMap = std::map<std::string, std::string, std::less<>>;

std::string PrometheusMetricName(std::string_view name);

// The attributes in a field of the message replace the labels of the same names.
void SetLabels(LabelMap& labels, std::string_view message, uint32_t field,
               std::string_view prefix = {});

// All that tells one sender from another, so that no two of their series become one.
LabelMap LabelsOfScope(const OtlpScope& scope);

}  // namespace columnar::ingest
