#include "table/write/batch_insert.h"

#include <algorithm>
#include <numeric>

#include "base/assertion.h"
#include "pg/compat_load.h"
#include "pg/compat_table.h"
#include "pg/guard.h"
#include "segment/row_sorter.h"
#include "table/access_method.h"
#include "table/table_indexes.h"
#include "table/write/batch_observer.h"
#include "table/write/nested_queries.h"
#include "table/write/row_datums.h"

namespace columnar {
namespace {

constexpr size_t kMaxStagedBytes = size_t{1} << 20;

std::vector<const Trigger*> InsertTriggersOf(Relation table) {
  std::vector<const Trigger*> triggers;
  for (int i = 0; table->trigdesc != nullptr && i < table->trigdesc->numtriggers; ++i) {
    const Trigger& trigger = table->trigdesc->triggers[i];
    if (TRIGGER_FOR_INSERT(trigger.tgtype) && trigger.tgenabled != TRIGGER_DISABLED) {
      triggers.push_back(&trigger);
    }
  }
  return triggers;
}

// Such an index reports a row before those after it are even read. A BRIN index gets no entries
// from a batch, so its expressions would go unchecked. Jumps.
bool HasConstrainingIndex(Relation table) {
  List* indexes = RelationGetIndexList(table);
  bool found = false;
  for (int i = 0; i < list_length(indexes) && !found; ++i) {
    HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(list_nth_oid(indexes, i)));
    if (tuple == nullptr) continue;
    const auto* index = reinterpret_cast<Form_pg_index>(GETSTRUCT(tuple));
    const bool computes = !heap_attisnull(tuple, Anum_pg_index_indexprs, nullptr) ||
                          !heap_attisnull(tuple, Anum_pg_index_indpred, nullptr);
    found = index->indisunique || index->indisexclusion ||
            (computes && pg::AccessMethodOf(index->indexrelid) == BRIN_AM_OID);
    ReleaseSysCache(tuple);
  }
  list_free(indexes);
  return found;
}

// Jumps.
bool HasQueryingCheck(Relation table) {
  const TupleConstr* constraints = RelationGetDescr(table)->constr;
  for (int i = 0; constraints != nullptr && i < constraints->num_check; ++i) {
    auto* check = static_cast<Node*>(stringToNode(constraints->check[i].ccbin));
    if (MaySeeOwnRows(check)) return true;
  }
  return false;
}

}  // namespace

bool BatchInsert::Accepts(Relation table) {
  if (table->rd_rel->relkind != RELKIND_RELATION || !IsColumnar(table) ||
      RelationGetNumberOfAttributes(table) == 0) {
    return false;
  }
  for (const Trigger* trigger : InsertTriggersOf(table)) {
    if (batch_observer == nullptr || !batch_observer->Replaces(table, *trigger)) return false;
  }
  return pg::Call([&] { return !HasConstrainingIndex(table) && !HasQueryingCheck(table); });
}

BatchInsert::BatchInsert(EState* state, ResultRelInfo* target, const Insertion& insertion,
                         uint64* line)
    : state_(state),
      target_(target),
      table_(target->ri_RelationDesc),
      insertion_(insertion),
      line_(line),
      types_(ColumnTypesOf(RelationGetDescr(table_))),
      is_observed_(!InsertTriggersOf(table_).empty()) {
  TupleDesc descriptor = RelationGetDescr(table_);
  const TupleConstr* constraints = descriptor->constr;
  checks_each_row_ =
      table_->rd_rel->relispartition ||
      (constraints != nullptr && (constraints->num_check > 0 || constraints->has_generated_stored));
  slot_ = pg::Call([&] { return ExecInitExtraTupleSlot(state, descriptor, &TTSOpsVirtual); });
  if (HasTidIndex(table_)) {
    backlog_.emplace(state, target, types_);
    insertion_.is_indexed_later = true;
  }
  for (const ColumnType type : types_) staged_.columns.emplace_back().Reset(type.kind);
}

bool BatchInsert::CanTakeWhole(const RowBatch& rows) const {
  for (size_t i = 0; i < types_.size(); ++i) {
    const Buffer<uint8_t>& nulls = rows.columns[i].nulls;
    if (TupleDescAttr(RelationGetDescr(table_), i)->attnotnull &&
        std::ranges::find(nulls, 1) != nulls.end()) {
      return false;
    }
  }
  return !checks_each_row_;
}

void BatchInsert::Add(RowBatch& rows, uint32_t count, std::span<const uint64_t> lines) {
  COLUMNAR_ASSERT(rows.columns.size() == types_.size());
  Deliver();
  if (CanTakeWhole(rows)) return Insert(rows, count, lines);
  COLUMNAR_ASSERT(line_ == nullptr);
  Buffer<Datum> values(types_.size());
  Buffer<bool> nulls(types_.size());
  for (uint32_t row = 0; row < count; Deliver()) {
    pg::Call([&] {
      for (; row < count && !HasStagedEnough(); ++row) {
        CHECK_FOR_INTERRUPTS();
        ResetPerTupleExprContext(state_);
        MemoryContext outer = MemoryContextSwitchTo(GetPerTupleMemoryContext(state_));
        RowToDatums(rows.columns, types_, row, values.data(), nulls.data());
        MemoryContextSwitchTo(outer);
        Stage(values.data(), nulls.data());
      }
    });
  }
}

void BatchInsert::Stage(const Datum* values, const bool* nulls) {
  ExecClearTuple(slot_);
  std::copy_n(values, types_.size(), slot_->tts_values);
  std::copy_n(nulls, types_.size(), slot_->tts_isnull);
  ExecStoreVirtualTuple(slot_);
  slot_->tts_tableOid = RelationGetRelid(table_);
  if (const TupleConstr* constraints = RelationGetDescr(table_)->constr) {
    if (constraints->has_generated_stored) {
      ExecComputeStoredGenerated(target_, state_, slot_, CMD_INSERT);
    }
    ExecConstraints(target_, slot_, state_);
  }
  if (table_->rd_rel->relispartition) ExecPartitionCheck(target_, slot_, state_, true);

  staged_bytes_ = 0;
  for (size_t i = 0; i < types_.size(); ++i) {
    Column& column = staged_.columns[i];
    if (slot_->tts_isnull[i]) {
      column.AppendNull();
    } else {
      AppendDatum(column, types_[i], slot_->tts_values[i]);
    }
    staged_bytes_ += column.bytes.size();
  }
  ++staged_rows_;
  if (line_ != nullptr) staged_lines_.push_back(*line_);
}

bool BatchInsert::HasStagedEnough() const {
  return staged_rows_ == kBlockRows ||
         staged_bytes_ + staged_rows_ * types_.size() * sizeof(int64_t) >= kMaxStagedBytes;
}

void BatchInsert::Deliver() {
  if (staged_rows_ == 0) return;
  Insert(staged_, staged_rows_, staged_lines_);
  for (Column& column : staged_.columns) column.Reset(column.kind);
  staged_rows_ = 0;
  staged_bytes_ = 0;
  staged_lines_.clear();
}

void BatchInsert::Insert(RowBatch& rows, uint32_t count, std::span<const uint64_t> lines) {
  if (count == 0) return;
  const bool is_written = InsertColumns(table_, rows, count, insertion_);
  rows_ += count;
  if (is_observed_) Observe(rows);
  if (!backlog_) return;
  backlog_->Add(rows, lines);
  if (is_written || backlog_->IsFull()) CatchUpIndexes();
}

void BatchInsert::Observe(const RowBatch& rows) const {
  if (rows.rows() <= kBlockRows) return batch_observer->Observe(table_, rows, insertion_.cid);
  Buffer<uint32_t> positions;
  RowBatch block;
  for (uint32_t first = 0; first < rows.rows(); first += kBlockRows) {
    positions.resize(std::min(rows.rows() - first, kBlockRows));
    std::iota(positions.begin(), positions.end(), first);
    GatherRows(rows, positions, block);
    batch_observer->Observe(table_, block, insertion_.cid);
  }
}

void BatchInsert::CatchUpIndexes() {
  WriteBufferedRows(table_);
  backlog_->Insert(slot_, line_);
}

void BatchInsert::Finish() {
  Deliver();
  if (!backlog_) return;
  FlushTable(table_);
  backlog_->Insert(slot_, line_);
}

}  // namespace columnar
