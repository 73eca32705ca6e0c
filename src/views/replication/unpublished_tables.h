#pragma once

// Keeps the tables of views and of workload policies out of FOR ALL TABLES, since a subscriber need
// not have them. PostgreSQL has no way to say so, and it asks in two places: a subscriber lists the
// tables with pg_get_publication_tables, and the output plugin is given each change.

namespace columnar::views {

void InitUnpublishedTables();

}  // namespace columnar::views
