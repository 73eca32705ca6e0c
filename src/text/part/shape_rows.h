#pragma once

// The rows that have each shape.

#include <span>

#include "base/buffer.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"
#include "text/part/part_bytes.h"

namespace columnar::part {

inline constexpr uint32_t kNoShape = UINT32_MAX;

// Every shape below `shapes` has a row. Fills in the run's shape fields.
void WriteShapeRows(std::span<const uint32_t> shape_of_row, uint32_t shapes, CheckedWriter& out,
                    RunEntry& run);

class ShapeRowsReader {
 public:
  ShapeRowsReader(CheckedSource& source, const RunEntry& run);

  // The result is valid until the next call. It is quickest to ask in ascending order.
  const Buffer<uint32_t>& RowsOf(uint32_t shape);

 private:
  ShapeGroupEntry EntryOf(uint32_t group) const {
    return LoadUnaligned<ShapeGroupEntry>(entries_ + group * sizeof(ShapeGroupEntry));
  }
  void OpenGroup(uint32_t group);
  uint32_t TakeCount();

  const RunEntry& run_;
  Window entries_window_;
  Window counts_window_;
  Window rows_window_;
  const char* entries_;
  uint64_t counts_offset_;
  uint64_t rows_offset_;

  // Where the next shape's count and rows are.
  uint32_t next_shape_ = kNoShape;
  ShapeGroupEntry group_{};
  Input counts_;
  uint64_t next_bit_ = 0;
  Buffer<uint32_t> rows_;
};

}  // namespace columnar::part
