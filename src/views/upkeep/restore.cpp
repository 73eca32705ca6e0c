#include "views/upkeep/restore.h"

#include "pg/nodes.h"
#include "views/catalog/trigger_catalog.h"
#include "views/catalog/view_catalog.h"
#include "views/compute/identity.h"
#include "views/read/marks.h"

namespace columnar::views {
namespace {

Oid RelationOfRule(Oid rule) {
  Relation catalog = table_open(RewriteRelationId, AccessShareLock);
  HeapTuple row = get_catalog_object_by_oid(catalog, Anum_pg_rewrite_oid, rule);
  table_close(catalog, AccessShareLock);
  return row == nullptr ? InvalidOid : reinterpret_cast<Form_pg_rewrite>(GETSTRUCT(row))->ev_class;
}

// The query of a view that reads `relation` and has no marker, or InvalidOid.
Oid FindUnarmedQuery(Oid relation) {
  const Oid schema = get_namespace_oid(kStorageSchema, true);
  for (const Oid rule : Each<Oid>(DependentsOf(RelationRelationId, relation, RewriteRelationId))) {
    const Oid query = RelationOfRule(rule);
    if (OidIsValid(query) && get_rel_namespace(query) == schema && FindMarker(query) == nullptr) {
      return query;
    }
  }
  return InvalidOid;
}

// An owner who loses a right later has a view that is built.
bool AwaitsRights(const ContinuousView& view) {
  for (const Oid source :
       Each<Oid>(lappend_oid(list_copy(view.sources.joined), view.sources.driver))) {
    if (!OwnerMayRead(view, source)) return ReadMarks(view, SnapshotSelf).is_unbuilt;
  }
  return false;
}

[[noreturn]] void RefuseToExpire(Oid table, Oid view) {
  ereport(
      ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
      errmsg("cannot expire rows of \"%s\" while view %s is being restored", get_rel_name(table),
             QualifiedName(view)),
      errdetail("The view would not keep them as history."),
      errhint("Finish the restore, including the rights of the view's owner, or drop the view."));
}

}  // namespace

void CheckMayExpire(Oid table) {
  for (const Oid source : Each<Oid>(lappend_oid(get_partition_ancestors(table), table))) {
    if (const Oid query = FindUnarmedQuery(source); OidIsValid(query)) RefuseToExpire(table, query);
  }
  for (auto* follower : Each<Follower*>(FollowersOf(table))) {
    const ContinuousView* view = FindViewByState(follower->state);
    if (view != nullptr && view->options.keep_history && AwaitsRights(*view)) {
      RefuseToExpire(table, view->view);
    }
  }
}

bool ViewsOnViewAwaitRestore(const ContinuousView& view) {
  for (auto* outer : Each<ContinuousView*>(ViewsOnView(view))) {
    if (AwaitsRights(view) || AwaitsRights(*outer)) return true;
  }
  return OidIsValid(FindUnarmedQuery(view.view));
}

}  // namespace columnar::views
