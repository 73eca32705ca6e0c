#include "storage/directory.h"

#include <algorithm>
#include <unordered_map>

#include "storage/backlog.h"
#include "storage/tree.h"
#include "storage/visibility.h"

namespace columnar {
namespace {

// Dropped tables leave their entries behind, so the cache starts afresh at this size.
constexpr size_t kMaxCachedDirectories = 4096;

std::unordered_map<Oid, std::shared_ptr<const Directory>> cached_directories;

SegmentEntry LoadSegmentEntry(std::string_view value) {
  constexpr size_t kVersion1Bytes = offsetof(SegmentEntry, ledger_xmin);
  if (value.size() != kVersion1Bytes) return LoadRecord<SegmentEntry>(value);
  SegmentEntry entry;
  std::memcpy(static_cast<void*>(&entry), value.data(), kVersion1Bytes);
  return entry;
}

}  // namespace

std::shared_ptr<const Directory> Directory::Of(Relation table, const Metapage& meta) {
  const auto cached = cached_directories.find(RelationGetRelid(table));
  if (cached != cached_directories.end() && cached->second->incarnation_ == meta.incarnation &&
      cached->second->version_ == meta.directory_version) {
    return cached->second;
  }

  // A change during the read makes this newer than its version says, and so only costs a reload.
  auto directory = std::make_shared<Directory>();
  directory->incarnation_ = meta.incarnation;
  directory->version_ = meta.directory_version;
  std::vector<SegmentEntry>& entries = directory->entries_;
  TreeCursor cursor(Tree(table, TreeId::kDirectory));
  while (const auto entry = cursor.Next()) {
    entries.push_back(LoadSegmentEntry(entry->value));
  }
  std::sort(entries.begin(), entries.end(), [](const SegmentEntry& a, const SegmentEntry& b) {
    return std::pair(a.min_row_id, a.id) < std::pair(b.min_row_id, b.id);
  });
  RowId highest = 0;
  for (const SegmentEntry& entry : entries) {
    highest = std::max(highest, entry.max_row_id);
    directory->highest_id_so_far_.push_back(highest);
  }

  if (cached_directories.size() >= kMaxCachedDirectories) cached_directories.clear();
  cached_directories[RelationGetRelid(table)] = directory;
  return directory;
}

size_t Directory::CountStartingBy(RowId id) const {
  return std::partition_point(entries_.begin(), entries_.end(),
                              [id](const SegmentEntry& entry) { return entry.min_row_id <= id; }) -
         entries_.begin();
}

void PutSegmentEntry(Relation table, const SegmentEntry& entry) {
  Tree(table, TreeId::kDirectory).Put({entry.id}, BytesOfRecord(entry));
  if (entry.IsFragment()) NoteBacklog(table, entry.raw_bytes);
}

bool UpdateSegmentEntry(Relation table, uint64_t id,
                        const std::function<bool(SegmentEntry&)>& update) {
  SegmentEntry entry;
  bool is_changed = false;
  Tree(table, TreeId::kDirectory)
      .Update({id}, [&](std::optional<std::string_view> value) -> std::optional<std::string_view> {
        if (value) entry = LoadSegmentEntry(*value);
        is_changed = value && update(entry);
        return is_changed ? std::optional(BytesOfRecord(entry)) : std::nullopt;
      });
  return is_changed;
}

void RemoveSegmentEntry(Relation table, uint64_t id) {
  Tree(table, TreeId::kDirectory).Remove({id});
}

bool IsReclaimHeldBack(Relation table) {
  constexpr size_t kMostHeldFragments = 64;
  // A segment takes two serials. Looking only at the latest keeps this cheap for each load.
  constexpr uint64_t kSerialsSearched = 16 * kMostHeldFragments;
  const uint64_t next = ReadMetapage(table).next_serial;
  const TransactionId horizon = pg::Call([&] { return GetOldestNonRemovableTransactionId(table); });
  size_t held = 0;
  TreeCursor cursor(Tree(table, TreeId::kDirectory), {next - std::min(next, kSerialsSearched)});
  while (const auto stored = cursor.Next()) {
    const SegmentEntry entry = LoadSegmentEntry(stored->value);
    if (TransactionIdFollowsOrEquals(entry.created.xid, horizon) &&
        OutcomeOf(entry.created.xid) == Outcome::kCommitted) {
      ++held;
    }
  }
  return held >= kMostHeldFragments;
}

}  // namespace columnar
