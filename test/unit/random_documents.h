#pragma once

// Seeded jsonb documents whose keys are frequent or rare, nested, and of changing types.

#include <map>

#include "segment/jsonb.h"
#include "unit/random_columns.h"

namespace columnar::test {

struct OwnedJson {
  jsonb::Type type = jsonb::Type::kNull;
  Buffer<char> bytes;

  jsonb::Value value() const { return {type, ViewOf(bytes)}; }
};

inline OwnedJson JsonString(std::string_view text) {
  OwnedJson json{jsonb::Type::kString, {}};
  json.bytes.append(text.data(), text.size());
  return json;
}

inline OwnedJson JsonNumber(int64_t digits, int scale) {
  OwnedJson json{jsonb::Type::kNumber, Buffer<char>(jsonb::kMaxNumberBytes)};
  json.bytes.resize(jsonb::WriteDecimal({digits, scale}, json.bytes.data()));
  return json;
}

inline OwnedJson JsonObject(const std::map<std::string, OwnedJson>& values) {
  std::vector<OwnedJson> keys;
  std::vector<jsonb::Member> members;
  members.reserve(values.size());
  for (const auto& [key, value] : values) {
    members.push_back({ViewOf(keys.emplace_back(JsonString(key)).bytes), value.value()});
  }
  std::ranges::sort(members, jsonb::KeyPrecedes, &jsonb::Member::key);
  OwnedJson json{jsonb::Type::kContainer, {}};
  jsonb::WriteObject(members, json.bytes);
  return json;
}

inline OwnedJson RandomJsonObject(Random& random, int depth, bool odd);

inline OwnedJson RandomJson(Random& random, int depth, bool odd) {
  const auto number = static_cast<int64_t>(random()) >> random() % 64;
  switch (random() % 7) {
    case 0:
      return JsonString(RandomString(random, random()));
    case 1:
      return JsonNumber(number, 0);
    case 2:
      return JsonNumber(number, static_cast<int>(random() % 64));
    case 3:
      return {static_cast<jsonb::Type>(2 + random() % 3), {}};
    case 4: {
      OwnedJson empty_array{jsonb::Type::kContainer, {}};
      ByteWriter(empty_array.bytes).Fixed(jsonb::kArrayFlag);
      return empty_array;
    }
    default:
      return depth > 1 ? JsonObject({}) : RandomJsonObject(random, depth + 1, odd);
  }
}

// An odd object is sound, but not laid out as PostgreSQL would.
inline OwnedJson RandomJsonObject(Random& random, int depth, bool odd) {
  std::map<std::string, OwnedJson> values;
  if (random() % 4 != 0) values["text"] = JsonString(RandomText(random, "ab", random() % 9));
  if (depth == 0 || random() % 2 == 0)
    values["n"] = JsonNumber(static_cast<int>(random()) % 99999, 0);
  if (random() % 2 == 0) values["any"] = RandomJson(random, depth, odd);
  if (random() % 9 == 0) values[""] = RandomJson(random, depth, odd);
  for (uint64_t rare = random() % 50 == 0 ? 40 : random() % 5 / 4; rare > 0; --rare) {
    values["rare" + std::to_string(random() % 200)] = RandomJson(random, 2, odd);
  }
  OwnedJson json = JsonObject(values);
  if (odd && random() % 30 == 0) ByteWriter(json.bytes).Fixed<uint32_t>(7);
  return json;
}

// Bits of `style` add NULLs, documents that are not objects, odd objects, and repeats.
inline Column RandomDocuments(Random& random, uint32_t rows, uint64_t style) {
  Column column;
  column.kind = ValueKind::kJsonb;
  while (column.rows < rows) {
    if ((style & 1) != 0 && random() % 10 == 0) {
      column.AppendNull();
    } else if ((style & 24) == 24 && column.rows > 9) {
      Column copy = column;
      column.AppendFrom(copy, random() % 9);
    } else {
      const bool any = (style & 2) != 0 && random() % 5 == 0;
      const OwnedJson json = (any ? RandomJson : RandomJsonObject)(random, 0, (style & 4) != 0);
      Buffer<char> document;
      ByteWriter out(document);
      jsonb::WriteDocument(json.value(), out);
      column.AppendBytes(ViewOf(document));
    }
  }
  return column;
}

}  // namespace columnar::test
