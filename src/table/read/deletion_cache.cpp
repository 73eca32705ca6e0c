#include "table/read/deletion_cache.h"

#include <map>

#include "pg/compat_storage.h"
#include "storage/row_marks.h"

namespace columnar {
namespace {

constexpr size_t kMostCachedDeletionBytes = size_t{8} << 20;

struct CachedDeletions {
  uint64_t incarnation = 0;
  uint64_t mark_changes = 0;
  // A full xid. A snapshot whose xmin is above it sees all these rows as deleted.
  uint64_t newest_deleter = 0;
  std::shared_ptr<const DeletedRows> rows;

  size_t bytes() const {
    constexpr size_t kOverheadBytes = 256;
    return kOverheadBytes + (rows ? rows->bits.size() * sizeof(uint64_t) : 0);
  }
};

// By table and segment.
std::map<std::pair<Oid, uint64_t>, CachedDeletions> cached_deletions;
size_t cached_deletion_bytes = 0;

uint64_t WidenDeleter(TransactionId xid) {
  return TransactionIdIsNormal(xid) ? pg::Call([&] { return pg::WidenXid(xid).value; }) : 0;
}

}  // namespace

DeletionCache::DeletionCache(Relation table, const Metapage& meta, Snapshot snapshot)
    : table_(RelationGetRelid(table)),
      incarnation_(meta.incarnation),
      mark_changes_(CountMarkChanges(table)),
      snapshot_xmin_(WidenDeleter(snapshot->xmin)),
      // Replay counts no changes.
      is_settled_(!RecoveryInProgress()) {}

void DeletionCache::Note(Stamp deleter, bool is_seen) {
  if (!is_settled_ || !TransactionIdIsNormal(deleter.xid)) return;
  if (OutcomeOf(deleter.xid) != (is_seen ? Outcome::kCommitted : Outcome::kAborted)) {
    is_settled_ = false;
  } else if (is_seen && TransactionIdFollows(deleter.xid, newest_deleter_)) {
    newest_deleter_ = deleter.xid;
  }
}

std::optional<std::shared_ptr<const DeletedRows>> DeletionCache::Find(uint64_t segment) const {
  const auto found = cached_deletions.find({table_, segment});
  if (found == cached_deletions.end()) return std::nullopt;
  const CachedDeletions& cached = found->second;
  if (cached.incarnation != incarnation_ || cached.mark_changes != mark_changes_ ||
      cached.newest_deleter >= snapshot_xmin_) {
    return std::nullopt;
  }
  return cached.rows;
}

void DeletionCache::Keep(uint64_t segment, std::shared_ptr<const DeletedRows> rows) const {
  if (!is_settled_) return;
  CachedDeletions fresh = {incarnation_, mark_changes_, WidenDeleter(newest_deleter_),
                           std::move(rows)};
  if (fresh.bytes() > kMostCachedDeletionBytes) return;
  if (const auto old = cached_deletions.extract({table_, segment})) {
    cached_deletion_bytes -= old.mapped().bytes();
  }
  if (cached_deletion_bytes + fresh.bytes() > kMostCachedDeletionBytes) {
    cached_deletions.clear();
    cached_deletion_bytes = 0;
  }
  cached_deletion_bytes +=
      cached_deletions.emplace(std::pair(table_, segment), std::move(fresh)).first->second.bytes();
}

}  // namespace columnar
