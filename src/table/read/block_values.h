#pragma once

#include <memory>
#include <vector>

#include "base/column.h"

namespace columnar {

class SegmentReader;

// Gives the values of one block to those who ask a row at a time. A column is decoded whole once it
// has been asked for often enough to pay for that.
class BlockValues {
 public:
  struct Value {
    const Column& column;
    uint32_t row;
  };

  // What the cache of decoded blocks holds during a transaction.
  static constexpr size_t kBusyCacheBytes = size_t{64} << 20;

  enum class Use { kSomeRows, kAllRows };

  BlockValues(std::shared_ptr<SegmentReader> segment, uint32_t block, Use use);

  // Shared by this backend's lookups, which keep no state of their own.
  static std::shared_ptr<BlockValues> Cached(const std::shared_ptr<SegmentReader>& segment,
                                             uint32_t block);
  // At the end of a transaction, so that an idle backend holds little.
  static void ShrinkCache();

  int columns() const { return static_cast<int>(columns_.size()); }
  // Valid until the next call.
  Value Read(int column, uint32_t row);

 private:
  struct LazyColumn {
    uint32_t single_reads = 0;
    std::unique_ptr<Column> decoded;
  };

  static void TrimCache(size_t max_bytes);

  std::shared_ptr<SegmentReader> segment_;
  uint32_t block_;
  Use use_;
  std::vector<LazyColumn> columns_;
  Column single_;
  size_t bytes_ = 0;
};

}  // namespace columnar
