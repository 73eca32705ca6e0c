#pragma once

#include <functional>
#include <optional>

#include "pg/guard.h"

namespace columnar::pg {

// Runs `body` in a subtransaction, which is kept if it returns true. One that throws is rolled back
// too, and its error returned.
std::optional<PostgresError> TrySubtransaction(const std::function<bool()>& body);

}  // namespace columnar::pg
