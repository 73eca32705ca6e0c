#include "ingest/protocols/elasticsearch.h"

#include <algorithm>

#include "ingest/protocols/json_lines.h"
#include "ingest/records/ascii.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

constexpr size_t kItemResponseBytes = 300;

std::string ErrorJson(std::string_view type, std::string_view reason) {
  return JsonObject().Text("type", type).Text("reason", reason).Closed();
}

std::string_view TakeBulkLine(std::string_view& body) {
  std::string_view line;
  while (line.empty() && !body.empty()) line = Trimmed(TakeUntil(body, '\n'));
  return line;
}

}  // namespace

BulkRequest::BulkRequest(std::string_view body, std::string_view index, Instant now, Batch& batch) {
  EntryReader reader(Format::kJson, {});
  Origin origin;
  LogRecord record;
  for (std::string_view line; !(line = TakeBulkLine(body)).empty();) {
    Item& item = items_.emplace_back();
    item.index = index;
    reader.parser().Parse(line).ForEachMember([&](std::string_view action, JsonValue details) {
      item.action = item.action.empty() ? action : "several";
      if (const auto named = details.Member("_index")) item.index = named->ToText();
      if (const auto id = details.Member("_id")) item.id = id->ToText();
    });
    if (!IsAmong(item.action, {"index", "create", "update", "delete"})) {
      throw Refusal(Quoted(line) + " is not an action");
    }
    CheckDecodedSize(bytes_ += kItemResponseBytes + item.index.size() + item.id.size());
    const std::string_view document = item.action != "delete" ? TakeBulkLine(body) : "";
    const LineShape shape = reader.ShapeOf(document);
    if (item.action == "update" || item.action == "delete") {
      item.fault = "documents can only be added; change them with SQL";
    } else if (!shape.json) {
      item.fault = "the document is not a JSON object, or is nested too deeply";
    }
    if (item.fault != nullptr) {
      batch.rejections.Add(item.fault);
      continue;
    }
    origin.resource_attributes.Clear();
    origin.resource_attributes.TextIfAny("elasticsearch.index", item.index);
    origin.service_name = item.index;
    record.Reset(origin);
    record.details.TextIfAny("_id", item.id);
    ReadSentLine(document, shape, now, record);
    AppendLogRow(batch.rows, origin, record);
  }
}

std::string BulkRequest::Response(const Batch& batch) const {
  JsonObject response;
  response.Integer("took", 0).Json("errors", batch.rejections.count > 0 ? "true" : "false");
  std::string& items = response.Key("items") += '[';
  size_t row = 0;
  for (const Item& item : items_) {
    const char* fault = item.fault;
    if (fault == nullptr && std::ranges::binary_search(batch.refused_rows, row++)) {
      fault = "the table refused the row; the receiver's log says why";
    }
    JsonObject result;
    result.Text("_index", item.index).TextIfAny("_id", item.id);
    if (fault != nullptr) {
      result.Integer("status", 400).Json("error", ErrorJson("document_parsing_exception", fault));
    } else {
      result.Integer("status", 201).Text("result", "created");
    }
    AppendJsonComma(items);
    items += JsonObject().Json(item.action, result.Closed()).Closed();
  }
  items += ']';
  return response.Closed();
}

std::string ElasticsearchGreeting() {
  return R"({"name":"columnar-ingest","cluster_name":"columnar","status":"green",)"
         R"("version":{"number":"8.19.0","build_flavor":"default"}})";
}

std::string ElasticsearchError(std::string_view message, Status status) {
  return JsonObject()
      .Json("error", ErrorJson("exception", message))
      .Integer("status", static_cast<int>(status))
      .Closed();
}

}  // namespace columnar::ingest
