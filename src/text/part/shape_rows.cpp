#include "text/part/shape_rows.h"

#include <algorithm>

#include "text/part/packed_set.h"

namespace columnar::part {

void WriteShapeRows(std::span<const uint32_t> shape_of_row, uint32_t shapes, CheckedWriter& out,
                    RunEntry& run) {
  Buffer<uint32_t> ends(shapes, 0);
  for (const uint32_t shape : shape_of_row) {
    if (shape != kNoShape) ++ends[shape];
  }
  for (uint32_t shape = 0, begin = 0; shape < shapes; ++shape)
    begin += std::exchange(ends[shape], begin);
  Buffer<uint32_t> rows(shape_of_row.size());
  for (uint32_t row = 0; row < shape_of_row.size(); ++row) {
    if (shape_of_row[row] != kNoShape) rows[ends[shape_of_row[row]]++] = row;
  }

  Buffer<char> entries;
  Buffer<char> counts;
  PackedSetWriter sets;
  const auto add_entry = [&](uint32_t first_row, uint32_t span) {
    ByteWriter(entries).Fixed(ShapeGroupEntry{static_cast<uint32_t>(counts.size()),
                                              static_cast<uint32_t>(sets.bits()), first_row, span});
  };
  for (uint32_t shape = 0, begin = 0; shape < shapes;) {
    const uint32_t end_shape = std::min(shapes, shape + kShapesPerGroup);
    const std::span<uint32_t> group(rows.data() + begin, ends[end_shape - 1] - begin);
    const auto [first_row, last_row] = std::ranges::minmax(group);
    for (uint32_t& row : group) row -= first_row;
    add_entry(first_row, last_row + 1 - first_row);
    for (; shape < end_shape; begin = ends[shape++]) {
      ByteWriter(counts).Varint(ends[shape] - begin);
      sets.Add({rows.data() + begin, ends[shape] - begin}, last_row + 1 - first_row);
    }
  }
  add_entry(0, 0);
  run.shapes_offset = out.size();
  run.shapes = shapes;
  for (const std::string_view bytes : {ViewOf(entries), ViewOf(counts), sets.bytes()})
    out.Append(bytes);
}

ShapeRowsReader::ShapeRowsReader(CheckedSource& source, const RunEntry& run)
    : run_(run), entries_window_(source), counts_window_(source), rows_window_(source) {
  const uint32_t groups = (run.shapes + kShapesPerGroup - 1) / kShapesPerGroup;
  const size_t entry_bytes = (groups + 1) * sizeof(ShapeGroupEntry);
  entries_ = entries_window_.Read(run.shapes_offset, entry_bytes).data();
  counts_offset_ = run.shapes_offset + entry_bytes;
  rows_offset_ = counts_offset_ + EntryOf(groups).counts_byte;
}

void ShapeRowsReader::OpenGroup(uint32_t group) {
  const ShapeGroupEntry entry = group_ = EntryOf(group);
  if (uint64_t{entry.first_row} + entry.rows > run_.rows) ThrowDamaged("a row is out of range");
  counts_ = Input(counts_window_.Read(counts_offset_ + entry.counts_byte,
                                      EntryOf(group + 1).counts_byte - entry.counts_byte));
  next_bit_ = rows_offset_ * 8 + entry.rows_bit;
  next_shape_ = group * kShapesPerGroup;
}

inline uint32_t ShapeRowsReader::TakeCount() {
  const uint64_t count = counts_.TakeVarint();
  if (count == 0 || count > group_.rows) ThrowDamaged("a shape's row count is out of range");
  next_bit_ += PackedSetBits(count, group_.rows);
  ++next_shape_;
  return count;
}

const Buffer<uint32_t>& ShapeRowsReader::RowsOf(uint32_t shape) {
  if (shape >= run_.shapes) ThrowDamaged("a shape is out of range");
  const uint32_t group = shape / kShapesPerGroup;
  if (shape < next_shape_ || next_shape_ <= group * kShapesPerGroup) OpenGroup(group);
  while (next_shape_ < shape) TakeCount();
  const uint64_t bit = next_bit_;
  ReadPackedSet(rows_window_, bit, TakeCount(), group_.rows, rows_);
  for (uint32_t& row : rows_) row += group_.first_row;
  return rows_;
}

}  // namespace columnar::part
