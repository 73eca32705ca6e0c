#pragma once

// A columnar partition holds a copy of every option of its parent, unless it has a value of its
// own. So each table's options are complete in its own catalog row, for \d+, pg_dump and rewrites.

#include "options/columnar_relations.h"
#include "options/stored_options.h"

namespace columnar {

// `own`, and what the relation inherits besides.
StoredOptions WithInheritedOptions(const RelationEntry& relation, StoredOptions own);

// Stores the options, and changes those that partitions had inherited.
void SetOptionsOfTree(const RelationEntry& relation, const StoredOptions& options);

void InheritOptionsOnAttach(Oid partition);

// A partition is often detached in order to keep it, so an inherited retention ends there.
void DropInheritedRetentionOnDetach(Oid partition, Oid former_parent);

}  // namespace columnar
