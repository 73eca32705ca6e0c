#pragma once

// Materialized views that are refreshed on a schedule. The option is kept in pg_class.reloptions,
// where pg_dump and psql find it, and hidden whenever PostgreSQL validates those.

#include "pg/hooks.h"

namespace columnar::views {

inline constexpr const char* kRefreshInterval = "refresh_interval";

// These run the statement, whether it has the option or not.
void CreateMaterializedView(const pg::UtilityCall& call);
void AlterMaterializedViewOptions(const pg::UtilityCall& call);

List* ScheduledMaterializedViews();
TimestampTz RefreshDue(Oid view);
void RefreshOnSchedule(Oid view);

}  // namespace columnar::views
