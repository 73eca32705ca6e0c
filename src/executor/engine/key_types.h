#pragma once

// How the engine compares the values of PostgreSQL's types.

#include <optional>

#include "engine/keys/normal_keys.h"
#include "engine/sort/row_order.h"
#include "pg/nodes.h"

namespace columnar {

// The form in which values are equal just when `equality` says so; InvalidOid means the type's own
// operator. Nothing if there is none. Jumps.
std::optional<KeyForm> EqualityFormOf(Oid type, Oid equality, Oid collation);

// The same for an operator between two values that may be of different types. Jumps.
std::optional<KeyForm> JoinFormOf(const OpExpr* equality);

struct KeyOrder {
  KeyForm form = KeyForm::kAsItIs;
  OrderKey key;  // but for its input
};

// Any btree ordering will do. What it allocates in the current memory context must outlive the
// result. Guards itself.
KeyOrder OrderOfKey(const Expr* key, Oid sort_operator, bool nulls_first, Oid collation);

}  // namespace columnar
