#pragma once

#include "engine/join/join_table.h"
#include "engine/operators/hash_join.h"

namespace columnar {

// Joins one lane's slices with a table, and makes the slices of the result.
class Prober final : private LazyBatch {
 public:
  Prober(const JoinSpec& spec, const std::vector<ValueKind>& kinds, size_t probe_columns);

  // Begins on a slice, which must last until Next returns false. When the build side comes in
  // several tables, `was_matched` has a flag for each row of the batch that is kept from one table
  // to the next, and rows count as unmatched only with the last.
  void Start(JoinTable& table, const Slice& probe, uint8_t* was_matched = nullptr,
             bool is_last_table = true);
  // Begins on the rows of the table that nothing has matched.
  void StartUnmatched(JoinTable& table);
  bool Next(Slice& slice);

 private:
  enum class Step : uint8_t { kDone, kAtOnce, kPairs, kProbeRows, kBuildRows };

  void FindCandidates();
  bool GiveAtOnce(Slice& slice);
  bool GivePairs(Slice& slice);
  bool GiveProbeRows(Slice& slice);
  bool GiveBuildRows(Slice& slice);
  // Whether the result has probe rows by themselves.
  bool gives_probe_rows() const {
    return spec_.keeps_probe_rows || spec_.output != JoinSpec::Output::kPairs;
  }
  bool Give(Step form, uint32_t rows, Selection& selection, Slice& slice);
  const Column& Make(InputId input, Column& own) override;

  const JoinSpec& spec_;
  const std::vector<ValueKind>& kinds_;
  size_t probe_columns_;
  std::vector<InputId> keys_;
  std::vector<PredicatePtr> conditions_;
  Grouper grouper_;

  JoinTable* table_ = nullptr;
  Slice probe_;
  uint8_t* was_matched_ = nullptr;
  bool is_last_table_ = true;
  Step step_ = Step::kDone;
  Step form_ = Step::kDone;     // of the batch that was last given
  Selection* given_ = nullptr;  // and its rows
  Selection active_;            // probe rows that have candidates left
  Buffer<uint32_t> candidate_;  // the next for each probe row
  uint32_t pairs_of_row_ = 1;
  Selection pair_probe_rows_;
  Buffer<uint32_t> pair_build_rows_;
  Buffer<uint8_t> own_matched_;
  Selection selection_;
  uint32_t next_build_row_ = 0;
};

}  // namespace columnar
