#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/column.h"
#include "segment/jsonb.h"

namespace columnar {

// Counts the documents that have each type at each path of object keys.
class JsonCensus {
 public:
  enum Type : uint8_t { kString, kNumber, kBoolean, kNull, kArray, kObject, kTypes };
  // As jsonb_typeof.
  static constexpr std::array<std::string_view, kTypes> kTypeNames = {"string", "number", "boolean",
                                                                      "null",   "array",  "object"};
  static constexpr uint32_t kMaxDepth = 64;

  explicit JsonCensus(uint32_t depth = 0) : depth_(depth) {}

  JsonCensus& Key(std::string_view key);
  void Count(Type type, uint64_t documents) { counts_[type] += documents; }
  // Also counts all that is below the value.
  void CountValue(jsonb::Value value, uint64_t documents);
  // The same for each of `rows` that is not NULL.
  void CountRows(const Column& documents, std::span<const uint16_t> rows);

  // For each path below this one, in byte order, and each type that it has.
  using Visitor =
      std::function<void(const std::vector<std::string>& path, Type type, uint64_t documents)>;
  void ForEach(const Visitor& visit, std::vector<std::string> path = {}) const;

 private:
  uint32_t depth_;
  std::array<uint64_t, kTypes> counts_{};
  std::map<std::string, JsonCensus, std::less<>> keys_;
};

}  // namespace columnar
