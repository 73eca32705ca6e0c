#include "segment/json_census.h"

#include "base/cancel.h"

namespace columnar {

JsonCensus& JsonCensus::Key(std::string_view key) {
  const auto found = keys_.find(key);
  if (found != keys_.end()) return found->second;
  CheckForCancel();
  return keys_.emplace(key, JsonCensus(depth_ + 1)).first->second;
}

void JsonCensus::CountValue(jsonb::Value value, uint64_t documents) {
  switch (value.type) {
    case jsonb::Type::kString:
      return Count(kString, documents);
    case jsonb::Type::kNumber:
      return Count(kNumber, documents);
    case jsonb::Type::kFalse:
    case jsonb::Type::kTrue:
      return Count(kBoolean, documents);
    case jsonb::Type::kNull:
      return Count(kNull, documents);
    default:
      break;
  }
  Count(jsonb::IsObject(value) ? kObject : kArray, documents);
  if (!jsonb::IsObject(value) || depth_ == kMaxDepth) return;
  Buffer<jsonb::Value> children;
  jsonb::ListChildren(value.bytes, children);
  const size_t keys = children.size() / 2;
  for (size_t i = 0; i < keys; ++i)
    Key(children[i].bytes).CountValue(children[keys + i], documents);
}

void JsonCensus::CountRows(const Column& documents, std::span<const uint16_t> rows) {
  CheckForCancel();
  Buffer<uint32_t> uses(documents.entries(), 0);
  for (const uint16_t row : rows) uses[documents.EntryOf(row)] += !documents.IsNull(row);
  for (uint32_t entry = 0; entry < uses.size(); ++entry) {
    if (uses[entry] > 0) CountValue(jsonb::Root(documents.BytesOfEntry(entry)), uses[entry]);
  }
}

void JsonCensus::ForEach(const Visitor& visit, std::vector<std::string> path) const {
  for (const auto& [key, census] : keys_) {
    CheckForCancel();
    path.push_back(key);
    for (int type = 0; type < kTypes; ++type) {
      if (census.counts_[type] > 0) visit(path, static_cast<Type>(type), census.counts_[type]);
    }
    if (!census.keys_.empty()) census.ForEach(visit, path);
    path.pop_back();
  }
}

}  // namespace columnar
