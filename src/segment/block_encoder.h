#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/team.h"
#include "segment/segment_writer.h"

namespace columnar {

struct EncodedBlock {
  RowBatch values;
  std::vector<EncodedColumn> encoded;
};

// Cuts those rows of `batch` into blocks, and gives them to `take` in order. That runs on the
// calling thread, while the rest of the team encodes the next few.
void EncodeBlocks(const SegmentSpec& spec, const RowBatch& batch, std::span<const uint32_t> rows,
                  Team& team, const std::function<void(const EncodedBlock&)>& take);

}  // namespace columnar
