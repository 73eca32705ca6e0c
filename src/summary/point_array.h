#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "summary/series_samples.h"

namespace columnar {

// Lays samples out as PostgreSQL's array of the row type (time, value), so that any thread can.
struct PointArrayLayout {
  uint32_t row_type = 0;
  std::array<char, 24> row_header{};  // the same for every such row

  // Appends the array, without its varlena header.
  void Append(std::span<const Sample> points, Buffer<char>& out) const {
    ByteWriter writer(out);
    writer.Fixed<int32_t>(points.empty() ? 0 : 1);  // dimensions
    writer.Fixed<int32_t>(0);                       // no bitmap of NULLs
    writer.Fixed(row_type);
    if (points.empty()) return;
    writer.Fixed(static_cast<int32_t>(points.size()));
    writer.Fixed<int32_t>(1);  // the lowest subscript
    char* row = writer.Extend(points.size() * (sizeof row_header + sizeof(Sample)));
    for (const Sample& point : points) {
      std::memcpy(row, row_header.data(), sizeof row_header);
      std::memcpy(row + sizeof row_header, &point, sizeof point);
      row += sizeof row_header + sizeof point;
    }
  }
};

}  // namespace columnar
