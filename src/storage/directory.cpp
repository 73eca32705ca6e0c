#include "storage/directory.h"

#include <algorithm>
#include <unordered_map>

#include "storage/tree.h"

namespace columnar {
namespace {

// Dropped tables leave their entries behind, so the cache starts afresh at this size.
constexpr size_t kMaxCachedDirectories = 4096;

std::unordered_map<Oid, std::shared_ptr<const Directory>> cached_directories;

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
    entries.push_back(LoadRecord<SegmentEntry>(entry->value));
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
}

void RemoveSegmentEntry(Relation table, uint64_t id) {
  Tree(table, TreeId::kDirectory).Remove({id});
}

}  // namespace columnar
