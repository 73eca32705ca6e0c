#pragma once

// Rows are captured by the WHEN clause of an AFTER ROW trigger. The clause returns false, so that
// no event is queued and no row is fetched a second time.

#include "views/continuous_view.h"

namespace columnar::views {

// The clause for `event`, one of TRIGGER_TYPE_INSERT, _UPDATE and _DELETE, on `table`, which is
// `source` or a partition of it.
Node* CaptureCondition(const ContinuousView& view, Oid source, Oid table, int event);

}  // namespace columnar::views
