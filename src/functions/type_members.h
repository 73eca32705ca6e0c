#pragma once

// The types that a value of some type is made of.

#include "pg/postgres.h"

namespace columnar {

// By OID: `type` itself and, to any depth, its base, element, bound and field types. Jumps.
List* TypesWithin(Oid type);

// Whether one of those is an enum, which hashes by an OID that a restore changes. Jumps.
bool HasEnumWithin(Oid type);

}  // namespace columnar
