#include "table/write/segment_builder.h"

#include "pg/fault_point.h"
#include "segment/block_encoder.h"
#include "segment/segment_reader.h"
#include "table/read/segment_cache.h"
#include "table/table_reader.h"
#include "table/write/load_limits.h"

namespace columnar {
namespace {

Codec CodecOf(TableOptions::Compression compression) {
  switch (compression) {
    case TableOptions::Compression::kNone:
      return Codec::kNone;
    case TableOptions::Compression::kLz4:
      return Codec::kLz4;
    default:
      return Codec::kZstd;
  }
}

void IncludeTime(std::optional<int64_t> time, SegmentEntry& entry) {
  if (time) {
    entry.min_time = std::min(entry.min_time, *time);
    entry.max_time = std::max(entry.max_time, *time);
  } else {
    entry.flags |= SegmentEntry::kHasTimelessRows;
  }
}

// Returns false if the statistics do not tell the block's finite times.
bool IncludeBlockBounds(const TimeWindows& windows, SegmentReader& segment, uint32_t block,
                        SegmentEntry& entry) {
  const uint32_t column = windows.column() - 1;
  if (column >= segment.columns() || segment.kind(column) != ValueKind::kInteger) return false;
  const BlockStatistics& statistics = segment.Statistics(column, block);
  const std::optional<int64_t> min = windows.BoundOf(statistics.min_integer);
  const std::optional<int64_t> max = windows.BoundOf(statistics.max_integer);
  if (statistics.null_count > 0 || !min || !max) return false;
  IncludeTime(min, entry);
  IncludeTime(max, entry);
  return true;
}

}  // namespace

SegmentSpec SpecOf(Relation table, const TableOptions& options) {
  SegmentSpec spec;
  for (const ColumnType type : ColumnTypesOf(RelationGetDescr(table))) {
    spec.kinds.push_back(type.kind);
  }
  spec.compression = {CodecOf(options.compression), options.compression_level};
  for (const AttrNumber column : options.bloom_filter_columns) {
    spec.bloom_columns.push_back(column - 1);
  }
  spec.max_subcolumns = options.variant_max_subcolumns;
  for (const TableOptions::OrderKey& key : options.order_by) {
    spec.sort_keys.push_back({key.attribute - 1U, key.descending, key.nulls_first});
  }
  return spec;
}

bool HasSameLayout(const SegmentSpec& stored, const SegmentSpec& current) {
  return stored.kinds == current.kinds && stored.compression.codec == current.compression.codec &&
         stored.compression.level == current.compression.level &&
         std::ranges::is_permutation(stored.bloom_columns, current.bloom_columns) &&
         stored.max_subcolumns == current.max_subcolumns && stored.sort_keys == current.sort_keys;
}

void DescribeTimes(Relation table, const TimeWindows& windows, SegmentReader& segment,
                   SegmentEntry& entry) {
  entry.time_column = windows.column();
  entry.min_time = INT64_MAX;
  entry.max_time = INT64_MIN;
  entry.flags &= ~SegmentEntry::kHasTimelessRows;
  if (windows.column() == InvalidAttrNumber) return IncludeTime(std::nullopt, entry);
  Column times;
  for (uint32_t block = 0; block < segment.blocks(); ++block) {
    if (IncludeBlockBounds(windows, segment, block, entry)) continue;
    pg::CheckForInterrupts();
    ReadTableColumn(RelationGetDescr(table), segment, windows.column() - 1, block, times);
    for (uint32_t row = 0; row < times.rows; ++row) {
      IncludeTime(times.IsNull(row) ? std::nullopt : windows.BoundOf(times.IntegerAt(row)), entry);
    }
  }
}

SegmentBuilder::SegmentBuilder(Relation table, const TableOptions& options, Role role)
    : table_(table),
      windows_(table, options),
      id_(TakeSerial(table)),
      blob_(table, id_),
      writer_(SpecOf(table, options), blob_) {
  if (role == Role::kFinal && segment_observer != nullptr) {
    companion_ = segment_observer->BeginSegment(table, id_);
  }
}

void SegmentBuilder::Append(const RowBatch& block) {
  pg::CheckForInterrupts();
  writer_.Append(block);
  if (companion_) companion_->Append(block);
}

void SegmentBuilder::Append(const RowBatch& batch, std::span<const uint32_t> rows) {
  Team team(rows.size() > kBlockRows ? LoadLanes() : 1);
  EncodeBlocks(writer_.spec(), batch, rows, team, [&](const EncodedBlock& block) {
    writer_.Append(block.values.ids, block.encoded);
    if (companion_) companion_->Append(block.values);
  });
}

SegmentEntry SegmentBuilder::Finish() {
  writer_.Finish();
  blob_.Finish();
  if (companion_) companion_->Finish();
  pg::FaultPoint("segment_written");

  // Copied blocks were never decoded, so the entry is made from what has been stored.
  const std::shared_ptr<SegmentReader> segment = OpenSegmentAfresh(table_, id_);
  SegmentEntry entry;
  entry.id = id_;
  entry.min_row_id = kNoRowId;
  for (uint32_t block = 0; block < segment->blocks(); ++block) {
    entry.min_row_id = std::min(entry.min_row_id, segment->BlockRowIds(block).min);
    entry.max_row_id = std::max(entry.max_row_id, segment->BlockRowIds(block).max);
  }
  DescribeTimes(table_, windows_, *segment, entry);
  entry.stored_bytes = blob_.size();
  entry.raw_bytes = writer_.raw_bytes();
  entry.written_at = GetCurrentTimestamp();
  entry.rows = segment->rows();
  entry.blocks = segment->blocks();
  return entry;
}

}  // namespace columnar
