#include "views/jobs.h"

#include "pg/guard.h"
#include "pg/nodes.h"
#include "views/catalog/listing.h"
#include "views/catalog/trigger_catalog.h"
#include "views/catalog/view_catalog.h"
#include "views/ddl/refresh_interval.h"
#include "views/upkeep/activity.h"
#include "views/upkeep/fold.h"
#include "views/upkeep/maintenance.h"

namespace columnar {

using namespace views;

namespace {

// Marks slow every read of their groups, and many states slow reads a little.
constexpr int64_t kUrgentPause = USECS_PER_SEC;
constexpr int64_t kUrgentRows = 1000;
constexpr int64_t kOrdinaryPause = 5 * USECS_PER_SEC;
// For retention, and for what prepared transactions and failed jobs have left unreported.
constexpr int64_t kIdlePause = USECS_PER_MINUTE;
constexpr int64_t kFullFoldPause = USECS_PER_HOUR;
// A view takes at most a fifth of a worker's time.
constexpr int64_t kPauseOverDuration = 5;

TimestampTz MaintenanceDue(const Marker& marker) {
  const Activity activity = ActivityOf(marker.state);
  const Backlog& backlog = activity.backlog;
  int64_t pause = kFullFoldPause;
  if (backlog.has_marks || backlog.rows >= kUrgentRows) {
    pause = kUrgentPause;
  } else if (backlog.rows > 0 || activity.garbage >= kUrgentRows) {
    pause = kOrdinaryPause;
  } else if (activity.was_written || marker.options.retention != nullptr) {
    pause = kIdlePause;
  }
  return activity.last_job + std::max(pause, activity.last_job_duration * kPauseOverDuration);
}

List* CollectViewJobs() {
  List* jobs = NIL;
  List* tracked = NIL;
  const auto add = [&](ViewJob job, Oid activity_key) {
    jobs = lappend(jobs, PallocCopy(job));
    tracked = lappend_oid(tracked, activity_key);
  };
  for (auto* marker : Each<Marker*>(AllMarkers())) {
    add({ViewJob::Kind::kMaintain, marker->view, MaintenanceDue(*marker)}, marker->state);
  }
  for (const Oid view : Each<Oid>(ScheduledMaterializedViews())) {
    add({ViewJob::Kind::kRefresh, view, RefreshDue(view)}, view);
  }
  ForgetActivity(MyDatabaseId, tracked);
  return jobs;
}

void RunMaintenanceJob(Oid relation) {
  const ContinuousView* view = LockView(relation, false);
  if (view == nullptr) return;
  const Activity activity = ActivityOf(view->state);
  if (activity.garbage >= kUrgentRows) {
    NoteVacuum(view->state);
    VacuumStates(*view, activity.garbage, activity.backlog.rows == 0);
  }
  const TimestampTz now = GetCurrentTimestamp();
  if (activity.next_shrink != 0 && now >= activity.next_shrink) {
    const bool has_shrunk = TryToShrinkStates(*view);
    NoteShrinkTried(view->state, has_shrunk);
    // Readers and writers are locked out until the commit. The job stays due.
    if (has_shrunk) return;
  }
  const bool is_full = activity.was_written && now - activity.last_full_job >= kFullFoldPause;
  MaintainView(*view, is_full ? Effort::kAllBuckets : Effort::kRecentBuckets);
}

List* AppendViewStatements(List* statements, const List* found, Oid driver) {
  check_stack_depth();
  for (auto* view : Each<ContinuousView*>(found)) {
    if (view->sources.driver != driver) continue;
    StringInfoData columns;
    initStringInfo(&columns);
    bool is_renamed = false;
    for (auto* output : Each<TargetEntry*>(view->query->targetList)) {
      if (output->resjunk) continue;
      const char* name = get_attname(view->view, output->resno, false);
      is_renamed |= strcmp(name, output->resname) != 0;
      appendStringInfo(&columns, "%s%s", columns.len > 0 ? ", " : "", quote_identifier(name));
    }
    statements = lappend(
        statements, psprintf("CREATE VIEW %s%s WITH (%s) AS\n%s;", QualifiedName(view->view),
                             is_renamed ? psprintf(" (%s)", columns.data) : "", OptionsText(*view),
                             DefinitionText(*view)));
    statements = AppendViewStatements(statements, ViewsOnView(*view), view->view);
  }
  return statements;
}

}  // namespace

std::vector<ViewJob> ListViewJobs() {
  std::vector<ViewJob> jobs;
  for (const auto* job : Each<ViewJob*>(pg::Call(CollectViewJobs))) jobs.push_back(*job);
  return jobs;
}

void RunViewJob(const ViewJob& job) {
  pg::Call([&] {
    if (job.kind == ViewJob::Kind::kRefresh) {
      RefreshOnSchedule(job.view);
    } else {
      RunMaintenanceJob(job.view);
    }
  });
}

void RecordViewJobFailure(const ViewJob& job, const char* message) {
  if (job.kind != ViewJob::Kind::kMaintain) return;
  pg::Call([&] {
    if (const ContinuousView* view = LockView(job.view, false)) SetViewFailure(*view, message);
  });
}

std::vector<std::string> ContinuousViewStatements(Oid table) {
  std::vector<std::string> statements;
  for (const char* statement : Each<char*>(
           pg::Call([&] { return AppendViewStatements(NIL, ViewsOnTable(table), table); }))) {
    statements.emplace_back(statement);
  }
  return statements;
}

}  // namespace columnar
