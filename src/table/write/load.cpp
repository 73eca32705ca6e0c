#include "table/write/load.h"

#include <algorithm>

#include "base/assertion.h"
#include "pg/fault_point.h"
#include "segment/row_sorter.h"
#include "storage/tail.h"
#include "table/row_record.h"

namespace columnar {
namespace {

// Below both of these a segment would compress badly and be mostly overhead.
constexpr size_t kLargeLoadRows = 4096;
constexpr size_t kLargeLoadBytes = size_t{256} << 10;

// Saves a single row from growing its string step by step.
constexpr size_t kUsualRecordBytes = 1000;

}  // namespace

size_t Load::bytes() const {
  return batch_.MemoryBytes() + records_.size() + record_ends_.size() * sizeof(size_t);
}

std::string_view Load::RecordAt(size_t row) const {
  const size_t begin = row == 0 ? 0 : record_ends_[row - 1];
  return std::string_view(records_).substr(begin, record_ends_[row] - begin);
}

void Load::Add(Relation table, std::span<TupleTableSlot*> rows, RowId first_id) {
  COLUMNAR_ASSERT(!is_half_written_);
  const bool has_many =
      batch_.rows() + rows.size() >= kLargeLoadRows || records_.size() >= kLargeLoadBytes;
  if (!has_columns_ && (target_ == Target::kSegments || (target_ == Target::kBySize && has_many))) {
    TurnIntoColumns(table);
  }
  if (!has_columns_ && records_.empty()) records_.reserve(kUsualRecordBytes);
  pg::Call([&] {
    if (has_columns_) return AddToColumns(rows);
    for (TupleTableSlot* row : rows) {
      AppendRecord(row, records_);
      record_ends_.push_back(records_.size());
    }
  });
  for (size_t i = 0; i < rows.size(); ++i) batch_.ids.push_back(first_id + i);
}

void Load::Add(Relation table, const RowBatch& rows) {
  COLUMNAR_ASSERT(!is_half_written_);
  if (!has_columns_) TurnIntoColumns(table);
  for (size_t i = 0; i < types_.size(); ++i) {
    COLUMNAR_ASSERT(rows.columns[i].rows == rows.rows() && rows.columns[i].kind == types_[i].kind);
    AppendColumn(rows.columns[i], batch_.columns[i]);
  }
  batch_.ids.append(rows.ids.data(), rows.rows());
}

bool Load::IsLarge(Relation table) const {
  if (target_ != Target::kBySize) return target_ == Target::kSegments;
  if (is_large_ || batch_.rows() >= kLargeLoadRows) return true;
  // Under an old snapshot the tail can give its pages back, and a segment cannot.
  return has_columns_ && batch_.rows() > 1 && bytes() >= kLargeLoadBytes &&
         !IsReclaimHeldBack(table);
}

void Load::TurnIntoColumns(Relation table) {
  TupleDesc descriptor = RelationGetDescr(table);
  types_ = ColumnTypesOf(descriptor);
  batch_.columns.resize(types_.size());
  for (size_t i = 0; i < types_.size(); ++i) {
    batch_.columns[i].Reset(types_[i].kind);
    if (TupleDescAttr(descriptor, i)->attisdropped) types_[i].length = 0;
  }
  const std::vector<bool> all_columns;
  pg::Call([&] {
    for (size_t row = 0; row < record_ends_.size(); ++row) {
      DecodeRecord(RecordAt(row), descriptor, all_columns, batch_.columns);
    }
  });
  std::string().swap(records_);
  std::vector<size_t>().swap(record_ends_);
  has_columns_ = true;
}

void Load::AddToColumns(std::span<TupleTableSlot*> rows) {
  for (TupleTableSlot* row : rows) slot_getallattrs(row);
  for (size_t i = 0; i < types_.size(); ++i) {
    Column& column = batch_.columns[i];
    const ColumnType type = types_[i];
    const bool is_dropped = type.length == 0;
    for (const TupleTableSlot* row : rows) {
      if (is_dropped || row->tts_isnull[i]) {
        column.AppendNull();
      } else {
        AppendDatum(column, type, row->tts_values[i]);
      }
    }
  }
}

void Load::Write(Relation table, bool more_follows, uint32_t speculative_token) {
  if (!empty()) {
    if (!is_half_written_) is_large_ = IsLarge(table);
    is_half_written_ = true;
    if (is_large_) {
      WriteSegments(table);
    } else {
      WriteToTail(table, speculative_token);
    }
    // After the write: a serializable reader has either seen it, or left its lock for this to find.
    pg::Call([&] { CheckForSerializableConflictIn(table, nullptr, InvalidBlockNumber); });
  }
  is_half_written_ = false;
  sorted_.reset();
  runs_written_ = 0;
  records_.clear();
  record_ends_.clear();
  batch_.ids.clear();
  for (Column& column : batch_.columns) column.Reset(column.kind);
  if (has_columns_ && !more_follows) {
    batch_ = {};
    has_columns_ = false;
    is_large_ = false;
  }
}

void Load::FreeMemory() {
  COLUMNAR_ASSERT(empty());
  batch_.ids = {};
  for (Column& column : batch_.columns) {
    const ValueKind kind = column.kind;
    column = {};
    column.kind = kind;
  }
}

void Load::WriteToTail(Relation table, uint32_t speculative_token) {
  const TailStamps stamps = {stamp_, {InvalidTransactionId, speculative_token}};
  for (uint32_t row = record_ends_.size(); row < batch_.rows(); ++row) {
    AppendRecord(batch_.columns, types_, row, records_);
    record_ends_.push_back(records_.size());
  }
  std::vector<TailRow> rows(batch_.rows());
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = {batch_.ids[i], stamps, RecordAt(i)};
  const auto by_id = [](const TailRow& a, const TailRow& b) { return a.id < b.id; };
  if (!std::is_sorted(rows.begin(), rows.end(), by_id)) std::sort(rows.begin(), rows.end(), by_id);
  PutTailRows(table, rows);
}

void Load::WriteSegments(Relation table) {
  if (!sorted_) sorted_.emplace(table, OptionsOf(table), batch_, SparseWindows::kKeepIfFull);
  while (runs_written_ < sorted_->runs().size()) {
    SegmentEntry entry =
        sorted_->Write(table, batch_, sorted_->runs()[runs_written_], SegmentBuilder::Role::kFinal);
    entry.created = stamp_;
    PutSegmentEntry(table, entry);
    ++runs_written_;
    pg::FaultPoint("segment_published");
  }
}

}  // namespace columnar
