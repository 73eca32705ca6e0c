#pragma once

#include "engine/operator.h"
#include "vector/array.h"

namespace columnar {

// These give each row of the input once for each member of its first column, with the member in
// the place of that.

// The members are the keys of a jsonb object. Other documents raise PostgreSQL's error.
OperatorPtr MakeObjectKeys(OperatorPtr input);
// The members are the elements of an array.
OperatorPtr MakeArrayElements(OperatorPtr input, ElementType element);

}  // namespace columnar
