#pragma once

#include "pg/postgres.h"

namespace columnar {

// A segment lacks a usable part if it was written while the index was being created, or if the
// index's options or the tokenizer have changed since. These take an active or registered MVCC
// snapshot, and throw rather than jump.

// Needs AccessShareLock. Cheap for a table without inverted indexes.
bool HasMissingIndexParts(Relation table, Snapshot snapshot);

// Returns how many it built. Needs RowExclusiveLock and the maintenance lock, taken before the
// snapshot. Calls CheckForCancel once a block.
int BuildMissingIndexParts(Relation table, Snapshot snapshot);

}  // namespace columnar
