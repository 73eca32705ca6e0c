#include "table/upkeep/sorted_run.h"

#include <deque>

#include "segment/row_sorter.h"
#include "segment/segment_reader.h"
#include "table/read/segment_cache.h"

namespace columnar {
namespace {

class MergeOutput {
 public:
  MergeOutput(Relation table, const TableOptions& options, SegmentBuilder::Role role,
              uint64_t goal_bytes, const std::function<void(uint32_t)>& report)
      : table_(table), options_(options), role_(role), goal_bytes_(goal_bytes), report_(report) {}

  SegmentBuilder& builder() {
    return builder_ ? *builder_ : builder_.emplace(table_, options_, role_);
  }

  void EndBlock(uint32_t rows) {
    report_(rows);
    if (builder_->stored_bytes() >= goal_bytes_ ||
        builder_->rows() > kMaxSegmentRows - 2 * kBlockRows) {
      EndSegment();
    }
  }

  std::vector<SegmentEntry> Finish() {
    EndSegment();
    return std::move(segments_);
  }

 private:
  void EndSegment() {
    if (builder_ && builder_->rows() > 0) segments_.push_back(builder_->Finish());
    builder_.reset();
  }

  Relation table_;
  const TableOptions& options_;
  SegmentBuilder::Role role_;
  uint64_t goal_bytes_;
  const std::function<void(uint32_t)>& report_;
  std::optional<SegmentBuilder> builder_;
  std::vector<SegmentEntry> segments_;
};

class RunSource : public MergeSource {
 public:
  RunSource(const TableReader& table, const SortedRun& run, const std::vector<bool>& is_key,
            MergeOutput& output)
      : rows_(table, run), is_key_(is_key), output_(output) {}

  bool NextBlock(RowBatch& block) override {
    if (!rows_.NextBlock(block)) return false;
    ReadColumns(true, block);
    return true;
  }

  void Complete(RowBatch& block) override { ReadColumns(false, block); }

  bool PassThrough(RowBatch& block) override {
    SegmentBuilder& builder = output_.builder();
    if (!builder.CanCopyBlocksOf(rows_.segment()) || !rows_.IsBlockClean()) return false;
    builder.CopyBlock(rows_.segment(), rows_.block());
    if (builder.HasIndexes()) {
      Complete(block);
      builder.AppendToIndexes(block);
    }
    output_.EndBlock(block.rows());
    return true;
  }

 private:
  void ReadColumns(bool keys, RowBatch& block) {
    for (uint32_t column = 0; column < is_key_.size(); ++column) {
      if (is_key_[column] == keys) rows_.ReadColumn(column, block);
    }
  }

  SegmentRows rows_;
  const std::vector<bool>& is_key_;
  MergeOutput& output_;
};

}  // namespace

SegmentRows::SegmentRows(const TableReader& table, const SortedRun& run)
    : table_(table),
      segment_(OpenSegmentAfresh(table.table(), run.segment.id)),
      deleted_(run.is_scratch ? nullptr : table.DeletedIn(run.segment)) {}

bool SegmentRows::NextBlock(RowBatch& out) {
  if (next_block_ == segment_->blocks()) return false;
  pg::CheckForInterrupts();
  table_.Reset(out);
  segment_->ReadRowIds(next_block_, out.ids);
  const uint32_t first = segment_->FirstRow(next_block_++);
  live_rows_.clear();
  for (uint32_t row = 0; deleted_ && row < out.rows(); ++row) {
    if (deleted_->Contains(first + row)) continue;
    out.ids[live_rows_.size()] = out.ids[row];
    live_rows_.push_back(row);
  }
  has_deleted_rows_ = deleted_ && live_rows_.size() < out.rows();
  if (has_deleted_rows_) out.ids.resize(live_rows_.size());
  return true;
}

bool SegmentRows::IsBlockClean() const {
  TupleDesc descriptor = RelationGetDescr(table_.table());
  for (uint32_t column = 0; column < segment_->columns(); ++column) {
    if (TupleDescAttr(descriptor, column)->attisdropped &&
        segment_->Statistics(column, block()).null_count < segment_->BlockRows(block())) {
      return false;
    }
  }
  return !has_deleted_rows_;
}

void SegmentRows::ReadColumn(uint32_t column, RowBatch& out) {
  if (out.rows() == 0) return;
  Column& values = out.columns[column];
  ReadTableColumn(RelationGetDescr(table_.table()), *segment_, static_cast<int>(column), block(),
                  values);
  if (!has_deleted_rows_) return;
  Column live;
  live.Reset(values.kind);
  AppendRows(values, live_rows_, live);
  values = std::move(live);
}

std::vector<SegmentEntry> MergeRuns(const TableReader& table, const TableOptions& options,
                                    std::span<const SortedRun> runs, SegmentBuilder::Role role,
                                    uint64_t goal_bytes,
                                    const std::function<void(uint32_t rows)>& report) {
  const SegmentSpec spec = SpecOf(table.table(), options);
  std::vector<bool> is_key(spec.kinds.size());
  for (const SortKey& key : spec.sort_keys) is_key[key.column] = true;

  MergeOutput output(table.table(), options, role, goal_bytes, report);
  std::deque<RunSource> sources;
  std::vector<MergeSource*> pointers;
  for (const SortedRun& run : runs)
    pointers.push_back(&sources.emplace_back(table, run, is_key, output));
  MergeSorted(pointers, spec.sort_keys, [&](const RowBatch& block) {
    output.builder().Append(block);
    output.EndBlock(block.rows());
  });
  return output.Finish();
}

}  // namespace columnar
