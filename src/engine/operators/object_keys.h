#pragma once

#include "engine/operator.h"

namespace columnar {

// Gives each row once for each key of the jsonb object in its first column, with the key in its
// place.
OperatorPtr MakeObjectKeys(OperatorPtr input);

}  // namespace columnar
