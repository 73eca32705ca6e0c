#include "options/partition_options.h"

#include "options/option_definitions.h"
#include "pg/guard.h"

namespace columnar {
namespace {

bool InheritsOptions(const RelationEntry& partition) {
  return IsColumnarTable(partition) ||
         (partition.is_partitioned() && (!OidIsValid(partition.access_method) ||
                                         partition.access_method == ColumnarAccessMethod()));
}

StoredOptions AddParentOptions(const RelationEntry& partition, StoredOptions own,
                               StoredOptions parent) {
  if (!partition.is_partitioned()) parent.erase(kPartitionMethodOption);
  own.merge(parent);
  return own;
}

void WarnIfRetentionPassesBy(const RelationEntry& partition, const StoredOptions& parent) {
  if (!HasRetention(parent)) return;
  pg::Report(WARNING,
             Format("retention does not apply to partition \"%s\"", NameStr(partition.name)),
             "It is not a columnar table.");
}

}  // namespace

StoredOptions WithInheritedOptions(const RelationEntry& relation, StoredOptions own) {
  if (!relation.is_partition) return own;
  const Oid parent = pg::Call([&] { return get_partition_parent(relation.oid, true); });
  return AddParentOptions(relation, std::move(own), ReadStoredOptions(parent));
}

void SetOptionsOfTree(const RelationEntry& relation, const StoredOptions& options) {
  const StoredOptions before = ReadStoredOptions(relation.oid);
  if (before == options) return;
  WriteStoredOptions(relation.oid, options);
  if (!relation.is_partitioned()) return;

  const List* partitions = pg::Call([&] {
    check_stack_depth();
    return find_inheritance_children(relation.oid, ShareUpdateExclusiveLock);
  });
  for (Oid oid : OidsOfList(partitions)) {
    const RelationEntry partition = LookUpRelation(oid);
    if (!InheritsOptions(partition)) {
      if (!HasRetention(before)) WarnIfRetentionPassesBy(partition, options);
      continue;
    }
    StoredOptions own = ReadStoredOptions(oid);
    std::erase_if(own, [&](const auto& option) {
      const auto inherited = before.find(option.first);
      return inherited != before.end() && inherited->second == option.second;
    });
    SetOptionsOfTree(partition, AddParentOptions(partition, std::move(own), options));
  }
}

void InheritOptionsOnAttach(Oid partition) {
  const RelationEntry entry = LookUpRelation(partition);
  if (InheritsOptions(entry)) {
    SetOptionsOfTree(entry, WithInheritedOptions(entry, ReadStoredOptions(partition)));
  } else if (entry.stores_rows()) {
    WarnIfRetentionPassesBy(entry, WithInheritedOptions(entry, {}));
  }
}

void DropInheritedRetentionOnDetach(Oid partition, Oid former_parent) {
  StoredOptions options = ReadStoredOptions(partition);
  const StoredOptions parent = ReadStoredOptions(former_parent);
  const auto is_inherited_retention = [&](const auto& own) {
    const auto inherited = parent.find(own.first);
    return HasRetention({own}) && inherited != parent.end() && inherited->second == own.second;
  };
  if (std::erase_if(options, is_inherited_retention) == 0) return;
  const RelationEntry entry = LookUpRelation(partition);
  SetOptionsOfTree(entry, options);
  pg::Report(NOTICE, Format("retention no longer applies to table \"%s\"", NameStr(entry.name)));
}

}  // namespace columnar
