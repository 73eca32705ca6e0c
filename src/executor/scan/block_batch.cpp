#include "executor/scan/block_batch.h"

#include <utility>

#include "base/host_thread.h"
#include "pg/guard.h"

namespace columnar {
namespace {

Zone ZoneFromStatistics(const BlockStatistics& statistics, uint32_t rows, JsonForm form) {
  return {statistics, statistics.null_count > 0, statistics.null_count < rows, form, rows};
}

}  // namespace

// Counts what is read in a scope, because other scans share the segment's reader.
class BlockBatch::ReadMeter {
 public:
  explicit ReadMeter(BlockBatch& batch) : batch_(batch), before_(batch.segment_->bytes_read()) {}
  ReadMeter(const ReadMeter&) = delete;
  ReadMeter& operator=(const ReadMeter&) = delete;
  ~ReadMeter() {
    batch_.counters_[ScanCounters::kBytesRead] += batch_.segment_->bytes_read() - before_;
  }

 private:
  BlockBatch& batch_;
  uint64_t before_;
};

BlockBatch::BlockBatch(Relation table, ScanCounters& counters)
    : table_(table), types_(ColumnTypesOf(RelationGetDescr(table))), counters_(counters) {}

InputId BlockBatch::AddInput(int column, std::vector<std::string> path, bool is_outline) {
  for (InputId id = 0; id < inputs_in_use_; ++id) {
    if (std::cmp_equal(inputs_[id].column, column) && inputs_[id].path == path &&
        inputs_[id].is_outline == is_outline)
      return id;
  }
  if (inputs_in_use_ == inputs_.size()) inputs_.emplace_back();
  Input& input = inputs_[inputs_in_use_];
  input.column = column;
  input.path = std::move(path);
  input.is_outline = is_outline;
  input.generation = 0;
  return inputs_in_use_++;
}

void BlockBatch::FreeInputs() {
  ForgetInputs();
  for (Input& input : inputs_) {
    input.values = {};
    input.part = {};
  }
}

AttrNumber BlockBatch::AttributeOf(InputId input) const {
  return inputs_[input].path.empty() ? inputs_[input].column + 1 : InvalidAttrNumber;
}

void BlockBatch::SetBlock(SegmentReader& segment, uint32_t block) {
  segment_ = &segment;
  block_ = block;
  tail_ = nullptr;
  Start(segment.BlockRows(block));
}

void BlockBatch::SetTail(const RowBatch& tail) {
  segment_ = nullptr;
  tail_ = &tail;
  Start(tail.rows());
}

void BlockBatch::Start(uint32_t rows) {
  if (rows > kMaxBatchRows) throw Error(sqlstate::kDataCorrupted, "block has too many rows");
  rows_ = rows;
  selection_.clear();
  deleted_.clear();
  ForgetInputs();
}

bool BlockBatch::IsInSegment(const Input& input) const {
  return segment_ != nullptr && input.column < segment_->columns() &&
         segment_->kind(input.column) == types_[input.column].kind;
}

void BlockBatch::ReadOutdated(const Input& input, Column& out) {
  RunOnHost(
      [&] { ReadTableColumn(RelationGetDescr(table_), *segment_, input.column, block_, out); });
}

void BlockBatch::FetchAhead(InputId id, const SegmentReader& segment, uint32_t block,
                            FetchedBytes& out) const {
  const Input& input = inputs_[id];
  if (input.column < segment.columns()) segment.FetchAhead(input.column, block, input.path, out);
}

const Buffer<RowId>& BlockBatch::RowIds() {
  if (tail_ != nullptr) return tail_->ids;
  const ReadMeter meter(*this);
  segment_->ReadRowIds(block_, row_ids_);
  return row_ids_;
}

const Column& BlockBatch::Read(InputId id) {
  Input& input = inputs_[id];
  if (!input.path.empty()) return ReadJson(id).column;
  counters_.columns_read[input.column] = true;
  input.was_read = true;
  if (tail_ != nullptr) return tail_->columns[input.column];
  Column& column = input.values.column;
  if (input.generation == generation_) return column;
  const ReadMeter meter(*this);
  if (!IsInSegment(input)) {
    ReadOutdated(input, column);
  } else if (input.is_outline) {
    segment_->ReadOutlines(input.column, block_, column);
  } else if (IsSelective()) {
    segment_->ReadRows(input.column, block_, selection_, column);
  } else {
    segment_->ReadColumn(input.column, block_, column);
  }
  input.generation = generation_;
  return column;
}

const Column* BlockBatch::ReadContaining(InputId id, Needle needle, Selection& rows) {
  // For fewer rows than this share, searching the whole block costs more than decoding them.
  constexpr size_t kLeastShare = 16;
  Input& input = inputs_[id];
  if (input.generation != generation_ && input.path.empty() && IsInSegment(input) &&
      rows.size() * kLeastShare > rows_) {
    const ReadMeter meter(*this);
    if (segment_->FindSubstringCandidates(input.column, block_, needle, candidates_)) {
      counters_.columns_read[input.column] = true;
      input.was_read = true;
      KeepCommonRows(candidates_, rows);
      if (rows.empty()) return nullptr;
      segment_->ReadRows(input.column, block_, rows, input.values.column);
      // Under OR, other rows may be wanted later.
      if (&rows == &selection_) input.generation = generation_;
      return &input.values.column;
    }
  }
  return &Read(id);
}

const Column& BlockBatch::ReadPart(InputId id, TextPart part) {
  // If a second part is wanted, more may follow, and it is cheaper to read the whole once.
  Input& input = inputs_[id];
  if (input.generation == generation_ || !input.path.empty() || !IsInSegment(input) ||
      std::exchange(input.generation_of_part, generation_) == generation_) {
    return Read(id);
  }
  counters_.columns_read[input.column] = true;
  input.was_read = true;
  const bool was_read = [&] {
    const ReadMeter meter(*this);
    return segment_->ReadPart(input.column, block_, IsSelective() ? Rows(selection_) : Rows(), part,
                              input.part);
  }();
  return was_read ? input.part : Read(id);
}

const JsonValues& BlockBatch::ReadJson(InputId id) {
  Input& input = inputs_[id];
  if (input.generation == generation_) return input.values;
  counters_.keys_read[input.column] = true;
  input.was_read = true;
  if (tail_ != nullptr) {
    ExtractJsonPath(tail_->columns[input.column], input.path, input.values);
  } else if (IsInSegment(input)) {
    const ReadMeter meter(*this);
    segment_->ReadJsonPath(input.column, block_, input.path, input.values,
                           IsSelective() ? Rows(selection_) : Rows());
  } else {
    ReadOutdated(input, documents_);
    ExtractJsonPath(documents_, input.path, input.values);
  }
  input.generation = generation_;
  return input.values;
}

std::optional<Zone> BlockBatch::ZoneOf(InputId id) {
  const Input& input = inputs_[id];
  if (!IsInSegment(input)) return std::nullopt;
  if (input.path.empty()) {
    return ZoneFromStatistics(segment_->Statistics(input.column, block_), rows_, JsonForm::kJsonb);
  }
  const ReadMeter meter(*this);
  const auto key = segment_->PathStatistics(input.column, block_, input.path);
  if (!key) return std::nullopt;
  return ZoneFromStatistics(key->values, rows_, key->form);
}

bool BlockBatch::MayContain(InputId id, std::span<const uint64_t> hashes) {
  const Input& input = inputs_[id];
  if (!input.path.empty() || !IsInSegment(input) || !segment_->HasBloomFilter(input.column)) {
    return true;
  }
  bloom_filter_wanted_ = true;
  if (!use_bloom_filters_) return true;
  const ReadMeter meter(*this);
  return segment_->MayContain(input.column, block_, hashes);
}

bool BlockBatch::HasOnlyObjects(InputId id) {
  const Input& input = inputs_[id];
  return input.path.empty() && IsInSegment(input) && segment_->HasOnlyObjects(input.column, block_);
}

}  // namespace columnar
