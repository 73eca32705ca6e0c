#pragma once

#include <memory>

#include "executor/scan/block_scan.h"

namespace columnar {

class RowOutput;

// One pass of one mode of a scan. It throws rather than jumps, and its destructor does not call
// PostgreSQL.
class RowSource {
 public:
  virtual ~RowSource() = default;

  // Puts the next row in the node's scan slot.
  virtual bool Next(ScanDirection direction) = 0;
  // Applies the conditions anew to every row that Next has still to come to, in this direction or
  // the other. Only a source in stored order is asked to.
  virtual void Reconsider(ScanDirection /*next*/) {}
  // Frees what PostgreSQL holds for it.
  virtual void Close() {}
};

// `scan` has been started, and all arguments outlive the result.
std::unique_ptr<RowSource> MakeStoredRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output,
                                          bool may_go_back);
std::unique_ptr<RowSource> MakeOrderedRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output,
                                           bool may_go_back);
std::unique_ptr<RowSource> MakeLatestRows(BlockScan& scan, const ScanPlan& plan, RowOutput& output);

}  // namespace columnar
