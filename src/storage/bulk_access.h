#pragma once

// Blob pages are most of a table, and a statement may pass over all of them. Once it has brought
// its share into shared buffers it reuses a small ring, and so leaves other relations' pages alone.
// What many statements read still ends up cached.

#include "storage/free_space.h"

namespace columnar {

// These jump.
::Buffer ReadInBulk(Relation relation, BlockNumber block);
// Locks the buffer, and does not read the old contents.
::Buffer OverwriteInBulk(Relation relation, BlockNumber block);

// Whether this statement has lately waited for the disk. Otherwise prefetching only costs time.
bool IsReadingFromDisk();
void PrefetchPages(Relation relation, PageRun run);

}  // namespace columnar
