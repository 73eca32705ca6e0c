#pragma once

#include <optional>

#include "engine/window/window_spec.h"
#include "pg/postgres.h"

namespace columnar {

// Nothing for an aggregate, or a window function that the engine lacks.
std::optional<WindowCall::Function> WindowFunctionOf(Oid function);

}  // namespace columnar
