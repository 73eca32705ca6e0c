#include "segment/json_path.h"

#include <optional>
#include <vector>

#include "encoding/column_encoding.h"
#include "segment/jsonb.h"

namespace columnar {
namespace {

std::optional<jsonb::Value> FollowPath(std::string_view document, JsonPath path) {
  std::optional<jsonb::Value> value = jsonb::Root(document);
  for (size_t step = 0; step < path.size() && value; ++step) {
    value = jsonb::FindKey(*value, path[step]);
  }
  return value;
}

JsonForm CommonForm(std::span<const jsonb::Value> values) {
  bool strings = true;
  bool integers = true;
  for (const jsonb::Value& value : values) {
    strings = strings && value.type == jsonb::Type::kString;
    integers = integers && value.type == jsonb::Type::kNumber && jsonb::ToInteger(value.bytes);
  }
  return strings ? JsonForm::kStrings : integers ? JsonForm::kIntegers : JsonForm::kJsonb;
}

void StoreJsonValues(std::span<const jsonb::Value> values, JsonValues& out) {
  out.form = CommonForm(values);
  out.column.Reset(KindOfForm(out.form));
  Buffer<char> document;
  for (const jsonb::Value& value : values) {
    if (out.form == JsonForm::kStrings) {
      out.column.AppendBytes(value.bytes);
    } else if (out.form == JsonForm::kIntegers) {
      out.column.AppendInteger(jsonb::ToInteger(value.bytes).value_or(0));
    } else {
      document.clear();
      ByteWriter writer(document);
      jsonb::WriteDocument(value, writer);
      out.column.AppendBytes(ViewOf(document));
    }
  }
}

}  // namespace

void ExtractJsonPath(const Column& documents, JsonPath path, JsonValues& out) {
  COLUMNAR_ASSERT(documents.rows <= UINT16_MAX);
  const bool dictionary = documents.IsDictionary();
  Buffer<jsonb::Value> values;
  Buffer<uint8_t> missing(documents.entries());
  Buffer<uint16_t> value_of_entry(documents.entries(), 0);
  for (uint32_t entry = 0; entry < missing.size(); ++entry) {
    std::optional<jsonb::Value> value;
    if (dictionary || !documents.IsNull(entry)) {
      value = FollowPath(documents.BytesOfEntry(entry), path);
    }
    missing[entry] = value ? 0 : 1;
    if (!value) continue;
    value_of_entry[entry] = values.size();
    values.push_back(*value);
  }
  StoreJsonValues(values, out);
  Column& column = out.column;
  if (values.empty()) return SetAllNull(column.kind, documents.rows, column);
  if (!dictionary) return InsertNulls(std::move(missing), column);

  column.rows = documents.rows;
  column.nulls = documents.nulls;
  if (values.size() == missing.size()) {
    column.codes = documents.codes;
    return;
  }
  if (column.nulls.empty()) column.nulls.assign(column.rows, 0);
  column.codes.resize(column.rows);
  for (uint32_t row = 0; row < column.rows; ++row) {
    column.codes[row] = value_of_entry[documents.codes[row]];
    column.nulls[row] |= missing[documents.codes[row]];
  }
}

}  // namespace columnar
