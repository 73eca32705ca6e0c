#include "engine/join/prober.h"

#include "base/cancel.h"
#include "base/host_thread.h"
#include "vector/column_access.h"

namespace columnar {

Prober::Prober(const JoinSpec& spec, const std::vector<ValueKind>& kinds, size_t probe_columns)
    : LazyBatch(kinds.size()),
      spec_(spec),
      kinds_(kinds),
      probe_columns_(probe_columns),
      keys_(FirstInputs(spec.keys)) {
  if (spec.compile_conditions) conditions_ = spec.compile_conditions();
}

void Prober::Start(JoinTable& table, const Slice& probe, uint8_t* was_matched, bool is_last_table) {
  table_ = &table;
  probe_ = probe;
  is_last_table_ = is_last_table;
  FindCandidates();
  if (was_matched == nullptr && conditions_.empty() &&
      ((table.is_unique() && table.RowsOfBatch() == kBatchRows) ||
       spec_.output != JoinSpec::Output::kPairs)) {
    step_ = Step::kAtOnce;
    return;
  }
  if (was_matched == nullptr) own_matched_.assign(probe.batch->rows(), 0);
  was_matched_ = was_matched != nullptr ? was_matched : own_matched_.data();
  if (!gives_probe_rows()) Assign(active_, *probe_.rows);
  pairs_of_row_ = 1;
  step_ = Step::kPairs;
}

void Prober::FindCandidates() {
  const std::vector<const Column*> keys = ReadColumns(*probe_.batch, keys_);
  Assign(*probe_.rows, active_);
  for (const Column* key : keys) DropNulls(*key, active_);
  candidate_.resize(probe_.batch->rows());
  uint32_t* candidate = candidate_.data();
  if (active_.size() < probe_.rows->size()) std::fill(candidate_.begin(), candidate_.end(), kNoRow);
  if (active_.empty()) return;
  grouper_.Find(keys, active_, table_->keys()).ForEachRun([&](GroupId group, Rows rows) {
    const uint32_t first = table_->FirstOf(group);
    for (const uint16_t row : rows) candidate[row] = first;
  });
  KeepRows(active_, [candidate](uint16_t row) { return candidate[row] != kNoRow; });
}

void Prober::StartUnmatched(JoinTable& table) {
  table_ = &table;
  next_build_row_ = 0;
  step_ = Step::kBuildRows;
}

bool Prober::Next(Slice& slice) {
  while (step_ != Step::kDone) {
    CheckForCancel();
    if (step_ == Step::kAtOnce      ? GiveAtOnce(slice)
        : step_ == Step::kPairs     ? GivePairs(slice)
        : step_ == Step::kProbeRows ? GiveProbeRows(slice)
                                    : GiveBuildRows(slice)) {
      return true;
    }
    Team::ServeHelpers();
  }
  return false;
}

// No row has more than one match that matters, so the probe side's columns serve as they are.
bool Prober::GiveAtOnce(Slice& slice) {
  step_ = Step::kDone;
  if (spec_.keeps_build_rows) {
    for (const uint16_t row : active_) table_->NoteMatch(candidate_[row]);
  }
  if (spec_.output == JoinSpec::Output::kUnmatchedProbeRows) {
    RemoveRows(active_, *probe_.rows);
  } else if (!spec_.keeps_probe_rows) {
    Assign(active_, *probe_.rows);
  }
  return Give(Step::kAtOnce, probe_.batch->rows(), *probe_.rows, slice);
}

// Rows take turns, so that where one match is enough, few pairs are tested after it.
bool Prober::GivePairs(Slice& slice) {
  const bool needs_all = spec_.output == JoinSpec::Output::kPairs;
  KeepRows(active_, [&](uint16_t row) {
    return candidate_[row] != kNoRow && (needs_all || was_matched_[row] == 0);
  });
  if (active_.empty()) {
    step_ = gives_probe_rows() && is_last_table_ ? Step::kProbeRows : Step::kDone;
    return false;
  }
  const uint32_t room = table_->RowsOfBatch();
  pair_probe_rows_.resize(room);
  pair_build_rows_.resize(room);
  const uint32_t most = needs_all ? room : pairs_of_row_;
  uint32_t pairs = 0;
  for (size_t i = 0; i < active_.size() && pairs < room; ++i) {
    uint32_t& candidate = candidate_[active_[i]];
    for (const uint32_t end = std::min(pairs + most, room); pairs < end && candidate != kNoRow;
         ++pairs) {
      pair_probe_rows_[pairs] = active_[i];
      pair_build_rows_[pairs] = std::exchange(candidate, table_->NextAfter(candidate));
    }
  }
  if (pairs < room) pairs_of_row_ = std::min(pairs_of_row_ * 2, room);
  pair_probe_rows_.resize(pairs);
  pair_build_rows_.resize(pairs);
  SelectAll(pairs, selection_);
  Give(Step::kPairs, pairs, selection_, slice);
  for (const PredicatePtr& condition : conditions_) {
    if (!selection_.empty()) condition->Select(*this, true, selection_);
  }
  for (const uint16_t pair : selection_) was_matched_[pair_probe_rows_[pair]] = 1;
  if (spec_.keeps_build_rows) {
    for (const uint16_t pair : selection_) table_->NoteMatch(pair_build_rows_[pair]);
  }
  return needs_all && !selection_.empty();
}

bool Prober::GiveProbeRows(Slice& slice) {
  step_ = Step::kDone;
  const bool wants_matched = spec_.output == JoinSpec::Output::kMatchedProbeRows;
  KeepRows(*probe_.rows, [&](uint16_t row) { return (was_matched_[row] != 0) == wants_matched; });
  return Give(Step::kProbeRows, probe_.batch->rows(), *probe_.rows, slice);
}

bool Prober::GiveBuildRows(Slice& slice) {
  pair_build_rows_.clear();
  for (; next_build_row_ < table_->rows() && pair_build_rows_.size() < kBatchRows;
       ++next_build_row_) {
    if (!table_->IsMatched(next_build_row_)) pair_build_rows_.push_back(next_build_row_);
  }
  if (pair_build_rows_.empty()) step_ = Step::kDone;
  SelectAll(pair_build_rows_.size(), selection_);
  return Give(Step::kBuildRows, selection_.size(), selection_, slice);
}

bool Prober::Give(Step form, uint32_t rows, Selection& selection, Slice& slice) {
  form_ = form;
  given_ = &selection;
  StartBatch(rows);
  slice = {this, &selection, probe_.sequence, {}};
  return !selection.empty();
}

const Column& Prober::Make(InputId input, Column& own) {
  const bool is_of_probe = input < probe_columns_;
  if (form_ == (is_of_probe ? Step::kBuildRows : Step::kProbeRows)) {
    MakeNulls(kinds_[input], rows(), own);
  } else if (is_of_probe) {
    if (form_ != Step::kPairs) return probe_.Read(input);
    GatherRows<uint16_t>(probe_.Read(input), pair_probe_rows_, own);
  } else if (form_ == Step::kAtOnce) {
    GatherOrNull(table_->column(input - probe_columns_), candidate_.data(), *given_, rows(), own);
  } else {
    GatherRows<uint32_t>(table_->column(input - probe_columns_), pair_build_rows_, own);
  }
  return own;
}

}  // namespace columnar
