#include "table/write/index_backlog.h"

#include <algorithm>

#include "base/assertion.h"
#include "pg/compat_load.h"
#include "pg/guard.h"
#include "segment/row_sorter.h"
#include "storage/row_id.h"
#include "table/table_indexes.h"

namespace columnar {
namespace {

constexpr size_t kMaxBacklogBytes = size_t{8} << 20;

// Offset by FirstLowInvalidHeapAttributeNumber. Jumps.
Bitmapset* AddAttributesOfIndex(const IndexInfo& index, Bitmapset* attributes) {
  for (int i = 0; i < index.ii_NumIndexAttrs; ++i) {
    const AttrNumber attribute = index.ii_IndexAttrNumbers[i];
    if (attribute == InvalidAttrNumber) continue;
    attributes = bms_add_member(attributes, attribute - FirstLowInvalidHeapAttributeNumber);
  }
  pull_varattnos(reinterpret_cast<Node*>(index.ii_Expressions), 1, &attributes);
  pull_varattnos(reinterpret_cast<Node*>(index.ii_Predicate), 1, &attributes);
  return attributes;
}

}  // namespace

IndexBacklog::IndexBacklog(EState* state, ResultRelInfo* target, std::vector<ColumnType> types)
    : state_(state), target_(target), types_(std::move(types)) {
  Bitmapset* used = nullptr;
  pg::Call([&] {
    ExecOpenIndices(target, false);
    for (int i = 0; i < target->ri_NumIndices; ++i) {
      IndexInfo& index = *target->ri_IndexRelationInfo[i];
      if (HoldsTids(RelationGetRelid(target->ri_IndexRelationDescs[i]))) {
        used = AddAttributesOfIndex(index, used);
      } else {
        index.ii_ReadyForInserts = false;
      }
    }
  });
  const auto is_used = [&](int attribute) {
    return bms_is_member(attribute - FirstLowInvalidHeapAttributeNumber, used);
  };
  for (int i = 0; i < static_cast<int>(types_.size()); ++i) {
    if (!is_used(i + 1) && !is_used(InvalidAttrNumber)) continue;
    attributes_.push_back(i);
    rows_.columns.emplace_back().Reset(types_[i].kind);
  }
}

void IndexBacklog::Add(const RowBatch& rows, std::span<const uint64_t> lines) {
  COLUMNAR_ASSERT(lines.empty() || lines.size() == rows.rows());
  rows_.ids.append(rows.ids.data(), rows.rows());
  lines_.append(lines.data(), lines.size());
  for (size_t i = 0; i < attributes_.size(); ++i) {
    AppendColumn(rows.columns[attributes_[i]], rows_.columns[i]);
  }
}

bool IndexBacklog::IsFull() const { return rows_.MemoryBytes() >= kMaxBacklogBytes; }

void IndexBacklog::Insert(TupleTableSlot* slot, uint64* line) {
  COLUMNAR_ASSERT(line == nullptr || lines_.size() == rows_.rows());
  pg::Call([&] {
    const uint64 current_line = line != nullptr ? *line : 0;
    MemoryContext outer = MemoryContextSwitchTo(GetPerTupleMemoryContext(state_));
    for (uint32_t row = 0; row < rows_.rows(); ++row) {
      CHECK_FOR_INTERRUPTS();
      ResetPerTupleExprContext(state_);
      if (line != nullptr) *line = lines_[row];
      ExecStoreAllNullTuple(slot);
      for (size_t i = 0; i < attributes_.size(); ++i) {
        const uint32_t attribute = attributes_[i];
        if (rows_.columns[i].IsNull(row)) continue;
        slot->tts_isnull[attribute] = false;
        slot->tts_values[attribute] = EntryToDatum(rows_.columns[i], types_[attribute], row);
      }
      slot->tts_tableOid = RelationGetRelid(target_->ri_RelationDesc);
      slot->tts_tid = TidOf(rows_.ids[row]);
      pg::InsertIndexEntries(target_, slot, state_);
    }
    MemoryContextSwitchTo(outer);
    if (line != nullptr) *line = current_line;
  });
  rows_.ids.clear();
  lines_.clear();
  for (Column& column : rows_.columns) column.Reset(column.kind);
}

}  // namespace columnar
