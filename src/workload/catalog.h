#pragma once

// The two tables that hold the definitions. They are read and written as system catalogs are: as
// last committed, whatever the isolation level, and without the executor.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pg/postgres.h"

namespace columnar::workload {

struct PolicyRow {
  int64_t id = 0;
  std::string name;
  std::string conditions;
  std::string actions;
  int32_t priority = 0;
  bool enabled = true;
  int32_t version = 0;
  std::string group;           // Empty for none.
  ItemPointerData place = {};  // Invalid for a row that is not stored yet.
};

struct GroupRow {
  int64_t id = 0;
  std::string name;
  int32_t max_concurrency = 0;  // 0 for no limit.
  int32_t max_queue_size = 0;
  int32_t queue_timeout_ms = 0;  // 0 for no limit.
  ItemPointerData place = {};
};

struct Catalog {
  Oid schema = InvalidOid;
  Oid policy_table = InvalidOid;
  Oid group_table = InvalidOid;

  // Empty in a database without the extension.
  static std::optional<Catalog> Find();

  // The caller holds a lock on the table.
  std::vector<PolicyRow> ReadPolicies() const;
  std::vector<GroupRow> ReadGroups() const;

  // These insert or update, and give a new row its id.
  void Store(const PolicyRow& row) const;
  void Store(const GroupRow& row) const;
  void Remove(const PolicyRow& row) const;
  void Remove(const GroupRow& row) const;
};

// Makes every session of the database read the definitions again once this transaction commits.
void AnnounceChange();

}  // namespace columnar::workload
