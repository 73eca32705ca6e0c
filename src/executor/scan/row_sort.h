#pragma once

#include <vector>

#include "executor/datum_reader.h"
#include "executor/scan/block_scan.h"
#include "executor/scan/row_output.h"

namespace columnar {

// Sorts rows of a scan's batches by the plan's keys with PostgreSQL's sorter. Equal keys go by
// their order of arrival, or its reverse.
class RowSort {
 public:
  RowSort(BlockScan& scan, const ScanPlan& plan, RowOutput& output, bool latest_first);

  // Begins an empty sort, in place of any earlier one. A `bound` above 0 promises that no more rows
  // than that will be fetched.
  void Open(bool may_go_back, int bound);
  bool is_open() const { return sort_ != nullptr; }
  void Close();

  // Both add the batch's selected rows. After AddKeys, only their arrival can be fetched.
  void AddRows() { Add(true); }
  void AddKeys() { Add(false); }
  void Sort();

  bool Fetch(bool forward);
  int64_t FetchedArrival() const;
  // Makes the fetched row the output's stored row.
  void RestoreFetched();

 private:
  struct Key {
    ExpressionPtr value;
    DatumReader reader;
  };

  // A sorted tuple holds the keys, the order of arrival, and then the output's values.
  size_t first_stored() const { return keys_.size() + 1; }
  void Add(bool with_output);

  BlockScan& scan_;
  const ScanPlan& plan_;
  RowOutput& output_;
  int64_t arrival_sign_;
  std::vector<Key> keys_;
  TupleTableSlot* unsorted_ = nullptr;
  TupleTableSlot* sorted_ = nullptr;
  Tuplesortstate* sort_ = nullptr;
};

}  // namespace columnar
