#pragma once

#include "pg/postgres.h"

namespace columnar::views {

// False if the initial value of the aggregate that `part` is a partial state of would count once
// for each state, as one that starts a sum at 100 would.
bool HasNeutralStart(const Aggref* part);

}  // namespace columnar::views
