#include "table/write/commit_mode.h"

#include <set>

#include "pg/compat_table.h"
#include "pg/guard.h"

namespace columnar {
namespace {

bool wrote_asynchronous_table = false;
std::set<Oid> tables_that_need_no_flush;

}  // namespace

void NoteAsynchronousTable(Oid table) {
  wrote_asynchronous_table = true;
  tables_that_need_no_flush.insert(table);
}

void NoteDerivedTable(Oid table) { tables_that_need_no_flush.insert(table); }

[[gnu::hot]] void ChooseCommitMode() {
  // The statistics system lists every table written, catalogs and large objects too.
  if (!wrote_asynchronous_table || !pgstat_track_counts) return;
  pg::Call([] {
    for (const PgStat_TableXactStatus* written = pgstat_get_xact_stack_level(1)->first;
         written != nullptr; written = written->next) {
      if (!tables_that_need_no_flush.contains(pg::TableOf(*written))) return;
    }
    set_config_option("synchronous_commit", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
                      true, ERROR, false);
  });
}

[[gnu::hot]] void ForgetCommitMode() {
  wrote_asynchronous_table = false;
  tables_that_need_no_flush.clear();
}

}  // namespace columnar
