#pragma once

// This process's copy of the database's policies and groups.

#include <memory>
#include <string_view>
#include <vector>

#include "workload/catalog.h"
#include "workload/policy.h"

namespace columnar::workload {

struct Definitions {
  Catalog catalog;
  std::vector<Policy> policies;  // The enabled ones: highest priority first, then oldest first.
  std::vector<GroupRow> groups;
  std::vector<Oid> status_views;

  // Null for `normal` while it has never been altered, and for a group that does not exist.
  const GroupRow* FindGroup(std::string_view name) const;
};

// Whether no change has been heard of since this copy was read.
bool DefinitionsAreCurrent(const Definitions& copy);

// Reads them again after a change. It never waits: while their tables are locked, the last
// copy stands. Needs a transaction.
const std::shared_ptr<const Definitions>& CurrentDefinitions();

void ListenForDefinitionChanges();

}  // namespace columnar::workload
