// Values as bytes that depend on no setting, object id or machine, and are checked when read: a
// type's binary wire format in the database's encoding, or its text if it has no such format.
#pragma once

#include <string_view>

#include "pg/postgres.h"

namespace columnar {

// Both allocate in the current memory context, and may raise PostgreSQL errors.
std::string_view ToPortableBytes(Datum value, Oid type);
// `encoding` is that of the database which made them.
Datum FromPortableBytes(std::string_view bytes, Oid type, int encoding = GetDatabaseEncoding());

}  // namespace columnar
