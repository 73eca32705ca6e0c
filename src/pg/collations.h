#pragma once

// Both may raise PostgreSQL errors.

#include <clocale>

#include "pg/postgres.h"

namespace columnar {

// Whether the collation orders text as memcmp does.
bool CollatesAsBytes(Oid collation);

namespace pg {

// The C library's locale that orders text as the collation does, ties aside; null if there is none.
// It lasts for the process.
locale_t LibraryLocaleOf(Oid collation);

}  // namespace pg
}  // namespace columnar
