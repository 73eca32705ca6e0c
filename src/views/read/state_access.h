#pragma once

// What row-level security and security_invoker leave of a view for the current user.

#include "views/continuous_view.h"

namespace columnar::views {

struct StateAccess {
  // The live states are not used, but computed as an ordinary view would be.
  bool computes_live = false;
  Node* condition = nullptr;  // on the keys, that each state must meet
  // False if policies apply that the keys do not decide. Meeting history is then an error.
  bool can_show_history = true;
};

// Raises an error if a right is missing. A query on the table has been checked by PostgreSQL, so
// `is_for_table` leaves security_invoker out.
StateAccess AccessTo(const ContinuousView& view, bool is_for_table);

[[noreturn]] void RefuseToShowHistory(const ContinuousView& view);

}  // namespace columnar::views
