#pragma once

#include "base/column.h"
#include "storage/stamp.h"

namespace columnar {

// What a heap tuple's header would say of a row.
struct RowVersion {
  RowId id = 0;
  Stamp inserted;
  Stamp deleted;
  uint32_t speculative_token = 0;
};

// For every kind of snapshot; a dirty one is told what it would have to wait for.
bool Satisfies(const RowVersion& version, Snapshot snapshot);

// Whether reads with this snapshot take part in serializable isolation.
bool TracksConflicts(Relation table, Snapshot snapshot);
// Records that such a read has missed a write, if the snapshot does not see it.
void NoteIfUnseen(Relation table, Snapshot snapshot, Stamp write);

}  // namespace columnar
