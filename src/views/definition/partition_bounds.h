#pragma once

// A partition's place in its table, as a text that outlasts the partition, a dump and an upgrade.

#include "pg/postgres.h"

namespace columnar::views {

char* DescribeBounds(Oid root, Oid partition);

// Whether a row could belong both to `partition` and to what `description` says, which is null if
// that is unknown. It evaluates the text, so be its author.
bool BoundsMayOverlap(const char* description, Oid root, Oid partition);

}  // namespace columnar::views
