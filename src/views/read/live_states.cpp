#include "views/read/live_states.h"

#include "views/compute/identity.h"
#include "views/compute/row_rights.h"
#include "views/definition/definition.h"
#include "views/definition/layout.h"
#include "views/read/marks.h"
#include "views/read/stored_rows.h"
#include "views/upkeep/activity.h"

namespace columnar {

const char* WhyNeverRewritable(const ContinuousView& view) {
  if (OidIsValid(view.target)) return "the view writes to a target table";
  if (view.options.populate == ViewOptions::Populate::kNever) {
    return "the view was created with populate = false, so it lacks the rows from before";
  }
  if (view.inserts_only) return "the view has a join and follows inserts only";
  if (view.sources.driver_is_view) return "the view is defined on another view";
  if (!view.sources.is_plain) return "the view has a join or a subquery";
  if (!view.layout.groups) return "the view does not aggregate";
  return nullptr;
}

bool DependsOnFormats(const Expr* expression) {
  const views::Dependence dependence = views::DependenceOf(expression);
  return dependence.obstacle != nullptr || dependence.settings == SettingUse::kFormats;
}

const char* WhyNotReady(const ContinuousView& view, Snapshot snapshot) {
  if (!views::OwnerSeesAllRows(view)) return "the view's owner may not read all rows of the table";
  const views::Marks marks = views::ReadMarks(view, snapshot);
  if (marks.is_unbuilt) return "the view is still being built";
  if (views::IsAheadOfTransaction(view) || views::MissesBarrier(view, snapshot)) {
    return "the view is newer than this transaction's snapshot";
  }
  if (marks.stale.span.from == views::kNoTime && marks.stale.keys == nullptr) {
    return "the view is waiting to be recomputed after a change to the table";
  }
  return nullptr;
}

double CountPackedStates(const ContinuousView& view) { return views::EstimatePackedStates(view); }

bool IsUnloggedOnStandby(const ContinuousView& view) {
  return RecoveryInProgress() && get_rel_persistence(view.marks) != RELPERSISTENCE_PERMANENT;
}

void CountViewChosen(Oid state) { views::NoteChosen(state); }

}  // namespace columnar
