#include "table/upkeep/table_copier.h"

#include "storage/visibility.h"
#include "table/upkeep/claims.h"
#include "table/write/write_buffers.h"

namespace columnar {

TableCopier::TableCopier(Relation table, Relation copy, TransactionId horizon, Ids ids)
    : table_(table),
      copy_(copy),
      horizon_(horizon),
      ids_(ids),
      old_rows_(MaintenanceStamp().Frozen(), Load::Target::kBySize),
      inserters_(copy) {
  FlushTable(table);
  if (ids == Ids::kKeep) return;
  MarkCursor marks(table, kAllRowIds);
  while (const auto mark = marks.Next()) {
    const RowDeletion deletion = mark->Load().deletion;
    if (deletion.successor != kNoRowId && !CommittedBefore(deletion.stamp, horizon)) {
      successors_[deletion.successor] = kNoRowId;
    }
  }
}

bool TableCopier::Keeps(const RowVersion& version) {
  const bool keeps = Stands(version.inserted) && !CommittedBefore(version.deleted, horizon_);
  (keeps ? counts_.kept : counts_.dropped) += 1;
  return keeps;
}

void TableCopier::Add(const RowVersion& version, TupleTableSlot* row) {
  const RowId id = ids_ == Ids::kKeep ? version.id : next_id_++;
  if (const auto found = successors_.find(version.id); found != successors_.end()) {
    found->second = id;
  }

  const bool is_old = CommittedBefore(version.inserted, horizon_);
  if (!is_old && (!recent_rows_ || recent_rows_->stamp() != version.inserted)) {
    if (recent_rows_) recent_rows_->Write(copy_);
    recent_rows_.emplace(version.inserted, Load::Target::kBySize);
  }
  if (is_old) inserters_.Add({id, id + 1}, InserterOf(table_, version.id, version.inserted));
  Load& load = is_old ? old_rows_ : *recent_rows_;
  load.Add(copy_, {&row, 1}, id);
  if (load.bytes() > static_cast<size_t>(write_buffer_kilobytes) * 1024) load.Write(copy_, true);

  if (!Stands(version.deleted)) return;
  counts_.recently_dead += 1;
  RowDeletion deletion = DeletionOf(table_, version.id);
  if (deletion.stamp != version.deleted) deletion = {version.deleted};  // it has expired
  deletion.segment = 0;
  if (ids_ == Ids::kRenumber && deletion.successor != kNoRowId) {
    updates_.emplace_back(id, deletion);
  } else {
    WriteMark(id, deletion);
  }
}

void TableCopier::WriteMark(RowId id, const RowDeletion& deletion) {
  UpdateMark(copy_, id, [&](RowMark& mark) {
    mark.deletion = deletion;
    return true;
  });
}

TableCopier::Counts TableCopier::Finish() {
  old_rows_.Write(copy_);
  inserters_.Write();
  if (recent_rows_) recent_rows_->Write(copy_);
  for (auto& [id, deletion] : updates_) {
    pg::CheckForInterrupts();
    deletion.successor = successors_.at(deletion.successor);
    WriteMark(id, deletion);
  }
  if (counts_.kept == 0 && (ids_ == Ids::kRenumber || !HasMetapage(table_))) return counts_;
  const Metapage old = ReadMetapage(table_);
  const uint64_t id_space = IdSpaceOf(table_);
  UpdateMetapage(copy_, [&](Metapage& meta) {
    if (ids_ == Ids::kKeep) meta.incarnation = id_space;
    meta.next_row_id = ids_ == Ids::kKeep ? old.next_row_id : next_id_;
    meta.row_id_floor = ids_ == Ids::kKeep ? old.row_id_floor : 0;
  });
  return counts_;
}

}  // namespace columnar
