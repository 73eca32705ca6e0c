#include "storage/routes.h"

#include <array>

#include "storage/tree.h"

namespace columnar {
namespace {

// Code 0 is no route. Code n covers 2^shift times from base + (n - 1) * 2^shift.
struct RoutePage {
  int64_t base = 0;
  int32_t column = InvalidAttrNumber;
  uint32_t shift = 0;
  std::array<uint16_t, kIdsPerRoutePage> codes = {};
};
static_assert(sizeof(RoutePage) <= TreePage::kMaxValueBytes);

}  // namespace

std::optional<Route> RouteOf(Relation table, RowId id) {
  std::string value;
  if (!Tree(table, TreeId::kRoutes).Find({id / kIdsPerRoutePage}, value)) return std::nullopt;
  const auto page = LoadRecord<RoutePage>(value);
  const __int128 code = page.codes[id % kIdsPerRoutePage];
  if (code == 0) return std::nullopt;
  const auto time_of = [&](__int128 offset) {
    return static_cast<int64_t>(std::min<__int128>(page.base + offset, INT64_MAX));
  };
  const uint32_t shift = page.shift % 64;
  return Route{static_cast<AttrNumber>(page.column), time_of((code - 1) << shift),
               time_of((code << shift) - 1)};
}

void PutRoutes(Relation table, RowId first, AttrNumber column, std::span<const int64_t> times) {
  COLUMNAR_ASSERT(first % kIdsPerRoutePage == 0 && times.size() == kIdsPerRoutePage);
  RoutePage page = {INT64_MAX, column};
  const int64_t highest = std::ranges::max(times);
  if (highest == kUnrouted) return;
  for (const int64_t time : times) {
    if (time != kUnrouted) page.base = std::min(page.base, time);
  }
  const auto offset_of = [&](int64_t time) {
    return static_cast<uint64_t>(time) - static_cast<uint64_t>(page.base);
  };
  while (offset_of(highest) >> page.shift >= UINT16_MAX) ++page.shift;
  for (size_t i = 0; i < times.size(); ++i) {
    if (times[i] != kUnrouted) page.codes[i] = (offset_of(times[i]) >> page.shift) + 1;
  }
  Tree(table, TreeId::kRoutes).Put({first / kIdsPerRoutePage}, BytesOfRecord(page));
}

void RemoveRoutesBelow(Relation table, RowId id) {
  Tree(table, TreeId::kRoutes).Revise({0}, {id / kIdsPerRoutePage}, [](TreeKey, std::span<char>) {
    return Tree::Verdict::kRemove;
  });
}

}  // namespace columnar
