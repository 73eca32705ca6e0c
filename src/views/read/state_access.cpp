#include "views/read/state_access.h"

#include "pg/nodes.h"
#include "views/compute/row_rights.h"

namespace columnar::views {

StateAccess AccessTo(const ContinuousView& view, bool is_for_table) {
  StateAccess access;
  const Oid role = view.options.security_invoker && !is_for_table ? GetUserId() : view.owner;
  access.computes_live = !view.inserts_only && !OwnerSeesAllRows(view);
  if ((role == view.owner && !view.inserts_only && !access.computes_live) ||
      SeesAllRows(view, role))
    return access;
  CheckMayReadSources(view, role);
  // With row_security off, PostgreSQL refuses to filter.
  for (const Oid source : Each<Oid>(AllSources(view))) check_enable_rls(source, role, false);
  access.condition = PoliciesOnKeys(view, role);
  if (access.condition != nullptr) return access;
  if (view.inserts_only) RefuseToShowHistory(view);
  access.computes_live = true;
  access.can_show_history = false;
  return access;
}

void RefuseToShowHistory(const ContinuousView& view) {
  ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
          errmsg("cannot apply row-level security to the history of continuous view \"%s\"",
                 get_rel_name(view.view)),
          errdetail("The policies need more than the columns that the view groups by, and the rows "
                    "are not there to be tested."),
          view.options.security_invoker
              ? errhint("Group by the columns that the policies use, or read only times whose rows "
                        "the table still has.")
              : errhint("Give the view an owner who is exempt from the policies."));
}

}  // namespace columnar::views
