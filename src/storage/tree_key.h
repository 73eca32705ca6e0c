#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "base/error.h"

namespace columnar {

struct TreeKey {
  uint64_t major = 0;
  uint32_t minor = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the 0 of the generated body for a pointer.
  auto operator<=>(const TreeKey&) const = default;
};

// Above every key that is stored.
inline constexpr TreeKey kEndKey = {UINT64_MAX, UINT32_MAX};

struct TreeEntry {
  TreeKey key;
  std::string_view value;
};

template <typename Record>
std::string_view BytesOfRecord(const Record& record) {
  static_assert(std::has_unique_object_representations_v<Record>, "padding would reach the disk");
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

// Reads a record from the front of a value. A later format may have added fields behind it.
template <typename Record>
Record LoadRecord(std::string_view value) {
  if (value.size() < sizeof(Record)) {
    throw Error(sqlstate::kDataCorrupted, "a stored record of a columnar table is too short");
  }
  Record record;
  std::memcpy(static_cast<void*>(&record), value.data(), sizeof record);
  return record;
}

}  // namespace columnar
