#pragma once

// CREATE MATERIALIZED VIEW ... WITH (CONTINUOUS) makes a view, on which the other statements about
// materialized views then have to work.

#include "pg/hooks.h"

namespace columnar::views {

// The same statement about a view, if it calls a continuous view materialized. Otherwise null.
Node* RespellForView(const Node* statement);

void RefreshContinuousOrMaterializedView(const pg::UtilityCall& call);

}  // namespace columnar::views
