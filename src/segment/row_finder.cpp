#include "segment/row_finder.h"

#include <algorithm>

#include "base/cancel.h"
#include "encoding/simd_kernels.h"

namespace columnar {

void RowFinder::Find(std::span<const RowId> ids, std::span<uint32_t> positions) {
  std::ranges::fill(positions, kNoPosition);
  const std::vector<ColumnBlock>& blocks = file_.BlocksOf(file_.id_column());
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    const BlockStatistics& range = blocks[block].statistics;
    const size_t begin = std::ranges::lower_bound(ids, RowId(range.min_integer)) - ids.begin();
    const size_t end = std::ranges::upper_bound(ids, RowId(range.max_integer)) - ids.begin();
    if (begin >= end) continue;
    SearchBlock(block, ids.subspan(begin, end - begin), positions.subspan(begin, end - begin));
    if (ids.size() == 1 && positions[0] != kNoPosition) return;
  }
}

void RowFinder::SearchBlock(uint32_t block, std::span<const RowId> ids,
                            std::span<uint32_t> positions) {
  CheckForCancel();
  if (decoded_block_ != block) {
    decoded_block_.reset();
    file_.ReadRowIds(block, block_ids_);
    decoded_block_ = block;
  }
  const uint32_t first_row = file_.footer().first_rows[block];
  if (ids.size() == 1) {
    const size_t row = FindEqual(block_ids_, ids[0]);
    if (row < block_ids_.size()) positions[0] = first_row + row;
    return;
  }
  for (uint32_t row = 0; row < block_ids_.size(); ++row) {
    const auto found = std::ranges::lower_bound(ids, block_ids_[row]);
    if (found != ids.end() && *found == block_ids_[row]) {
      positions[found - ids.begin()] = first_row + row;
    }
  }
}

}  // namespace columnar
