#pragma once

// The views' background work. Unlike the rest of this folder, these functions throw.

#include <string>
#include <vector>

#include "pg/postgres.h"

namespace columnar {

struct ViewJob {
  enum class Kind : uint8_t {
    kMaintain,  // build, repair and fold a continuous view, and apply its retention
    kRefresh,   // refresh a materialized view that has refresh_interval
  };

  Kind kind;
  Oid view;
  TimestampTz due;  // may be in the future, and comes closer when the view's tables are written
};

// One job for each view of the database that has any. Call it in a transaction.
std::vector<ViewJob> ListViewJobs();

// Runs in the caller's transaction, which must be READ COMMITTED and have an active snapshot. Does
// nothing if the view is gone, or if another session is maintaining it.
void RunViewJob(const ViewJob& job);

// Records, in a new transaction, why RunViewJob failed, for columnar.continuous_views to show.
void RecordViewJobFailure(const ViewJob& job, const char* message);

// The statements that recreate the continuous views on `table`, and the views on those.
std::vector<std::string> ContinuousViewStatements(Oid table);

}  // namespace columnar
