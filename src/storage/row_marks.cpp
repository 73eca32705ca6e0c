#include "storage/row_marks.h"

#include <atomic>

#include "pg/hooks.h"
#include "storage/visibility.h"

namespace columnar {
namespace {

// Every update of a much-updated row passes the index entries of its recent versions. A committed
// deletion stays as it is until the next Reclaim.
struct KnownDeletion {
  uint64_t incarnation = 0;
  uint64_t reclaimed_before = 0;
  RowId id = kNoRowId;
  Stamp stamp;
};
std::array<KnownDeletion, 1024> known_deletions;

using MarkChanges = std::array<std::atomic<uint64_t>, 1021>;
MarkChanges* mark_changes = nullptr;

void AttachMarkChanges(LWLockPadded* /*locks*/) {
  bool exists = false;
  mark_changes = static_cast<MarkChanges*>(
      ShmemInitStruct("columnar mark changes", sizeof(MarkChanges), &exists));
  if (!exists) new (mark_changes) MarkChanges();
}

std::atomic<uint64_t>& MarkChangesOf(Relation table) {
  return (
      *mark_changes)[hash_combine(MyDatabaseId, RelationGetRelid(table)) % mark_changes->size()];
}

void EncodeMark(const RowMark& mark, std::string& value) {
  value = BytesOfRecord(mark.deletion);
  for (const RowLock& lock : mark.locks) value += BytesOfRecord(lock);
}

}  // namespace

void RowMark::DropSettled() {
  if (IsAborted(deletion.stamp)) deletion = {};
  std::erase_if(locks, [](const RowLock& lock) {
    const Outcome outcome = OutcomeOf(lock.xid);
    return outcome == Outcome::kAborted || outcome == Outcome::kCommitted;
  });
}

RowMark StoredMark::Load() const {
  RowMark mark = {LoadRecord<RowDeletion>(value), {}};
  for (size_t at = sizeof(RowDeletion); at < value.size(); at += sizeof(RowLock)) {
    const auto lock = LoadRecord<RowLock>(value.substr(at));
    if (TransactionIdIsValid(lock.xid)) mark.locks.push_back(lock);
  }
  return mark;
}

RowMark MarkOf(Relation table, RowId id) {
  std::string value;
  if (!Tree(table, TreeId::kMarks).Find({id}, value)) return {};
  return StoredMark{id, value}.Load();
}

RowDeletion DeletionOf(Relation table, RowId id) {
  std::string value;
  if (!Tree(table, TreeId::kMarks).Find({id}, value)) return {};
  return LoadRecord<RowDeletion>(value);
}

Stamp DeleterOf(Relation table, const Metapage& meta, RowId id) {
  if (meta.IsEmpty(TreeId::kMarks)) return {};
  KnownDeletion& known = known_deletions[id % known_deletions.size()];
  if (known.id == id && known.incarnation == meta.incarnation &&
      known.reclaimed_before == meta.reclaimed_before) {
    NoteCommitted(known.stamp.xid);
    return known.stamp;
  }
  Stamp stamp = DeletionOf(table, id).stamp;
  const TransactionId reclaimed = static_cast<TransactionId>(meta.reclaimed_before);
  if (TransactionIdFollowsOrEquals(stamp.xid, reclaimed) &&
      OutcomeOf(stamp.xid) == Outcome::kCommitted) {
    known = {meta.incarnation, meta.reclaimed_before, id, stamp};
  }
  return stamp;
}

void UpdateMark(Relation table, RowId id, const std::function<bool(RowMark&)>& update) {
  std::string encoded;
  Tree(table, TreeId::kMarks)
      .Update({id}, [&](std::optional<std::string_view> value) -> std::optional<std::string_view> {
        RowMark mark = value ? StoredMark{id, *value}.Load() : RowMark{};
        mark.DropSettled();
        if (!update(mark)) return std::nullopt;
        EncodeMark(mark, encoded);
        // Keeping the length lets the page be changed in place.
        if (value && encoded.size() < value->size()) encoded.resize(value->size());
        return encoded;
      });
  ++MarkChangesOf(table);
}

uint64_t CountMarkChanges(Relation table) { return MarkChangesOf(table); }

void InitMarkChanges() {
  pg::ReserveSharedMemory(
      {"ColumnarMarks", 0, []() -> Size { return sizeof(MarkChanges); }, AttachMarkChanges});
}

void ReviseMarks(Relation table, IdRange range,
                 const std::function<void(RowId id, RowMark& mark)>& revise) {
  std::string encoded;
  Tree(table, TreeId::kMarks)
      .Revise({range.begin}, {range.end}, [&](TreeKey key, std::span<char> value) {
        const std::string_view before(value.data(), value.size());
        RowMark mark = StoredMark{key.major, before}.Load();
        mark.DropSettled();
        revise(key.major, mark);
        if (mark.IsBlank()) return Tree::Verdict::kRemove;
        EncodeMark(mark, encoded);
        COLUMNAR_ASSERT(encoded.size() <= value.size());
        encoded.resize(value.size());
        if (encoded == before) return Tree::Verdict::kKeep;
        std::copy(encoded.begin(), encoded.end(), value.begin());
        return Tree::Verdict::kChanged;
      });
}

double EstimateDeletedRows(Relation table) {
  return Tree(table, TreeId::kMarks).EstimateEntries([](const TreeEntry& entry) {
    return Stands(LoadRecord<Stamp>(entry.value));
  });
}

}  // namespace columnar
