#include "admin/table_access.h"

#include "options/columnar_relations.h"
#include "options/open_relation.h"
#include "pg/compat_upkeep.h"
#include "pg/memory.h"
#include "table/access_method.h"

namespace columnar {
namespace {

RelationEntry ExistingRelation(Oid relation) {
  const RelationEntry entry = LookUpRelation(relation);
  if (OidIsValid(entry.oid)) return entry;
  throw Error(ERRCODE_UNDEFINED_TABLE, Format("relation with OID %u does not exist", relation));
}

bool IsUnloggedOnStandby(Relation table) {
  return !RelationIsPermanent(table) && RecoveryInProgress();
}

void RequireReachable(Relation table) {
  if (RELATION_IS_OTHER_TEMP(table)) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED, "cannot access temporary tables of other sessions");
  }
  if (IsUnloggedOnStandby(table)) {
    throw Error(ERRCODE_FEATURE_NOT_SUPPORTED,
                "cannot access temporary or unlogged relations during recovery");
  }
}

}  // namespace

bool MaySeeFigures(Oid relation) {
  return pg::Call([&] {
    bool is_missing = false;
    const AclResult select = pg_class_aclcheck_ext(relation, GetUserId(), ACL_SELECT, &is_missing);
    if (is_missing) return false;
    return (select == ACLCHECK_OK && check_enable_rls(relation, InvalidOid, true) != RLS_ENABLED) ||
           has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS) ||
           pg::CurrentUserMaintains(relation);
  });
}

void RequireMaintainer(Oid relation) {
  ExistingRelation(relation);
  if (!pg::Call([&] { return pg::CurrentUserMaintains(relation); })) RequireOwner(relation);
}

void RequireOwner(Oid relation) {
  const RelationEntry entry = ExistingRelation(relation);
  pg::Call([&] {
    if (pg::CurrentUserOwnsRelation(relation)) return;
    aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(entry.kind), NameStr(entry.name));
  });
}

void RequireReader(Oid relation) {
  const RelationEntry entry = ExistingRelation(relation);
  pg::Call([&] {
    if (pg_class_aclcheck(relation, GetUserId(), ACL_SELECT) == ACLCHECK_OK) return;
    aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(entry.kind), NameStr(entry.name));
  });
}

void RequireFigures(Oid relation) {
  const RelationEntry entry = ExistingRelation(relation);
  if (MaySeeFigures(relation)) return;
  pg::Call([&] {
    aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(entry.kind), NameStr(entry.name));
  });
}

void ForEachColumnarMember(Oid relation, LOCKMODE mode,
                           const std::function<void(Relation)>& visit) {
  const OpenRelation root(relation, mode);
  if (!IsColumnar(root.get()) && root->rd_rel->relkind != RELKIND_PARTITIONED_TABLE) {
    throw Error(ERRCODE_WRONG_OBJECT_TYPE,
                Format("\"%s\" is not a columnar table", RelationGetRelationName(root.get())));
  }
  for (Oid member : PartitionTree(relation, mode)) {
    const pg::ScratchContext scratch;
    const OpenRelation table(member, NoLock);
    if (!IsColumnar(table.get())) continue;
    RequireReachable(table.get());
    visit(table.get());
  }
}

void WithVisibleTable(Oid relation, const std::function<void(Relation)>& visit) {
  if (!IsColumnarTable(LookUpRelation(relation)) || !MaySeeFigures(relation)) return;
  OpenRelation table(relation, AccessShareLock, OpenRelation::IfMissing::kSkip);
  table.ReleaseAtClose(AccessShareLock);
  if (!table || !IsColumnar(table.get())) return;
  if (!RELATION_IS_OTHER_TEMP(table.get()) && !IsUnloggedOnStandby(table.get())) visit(table.get());
}

}  // namespace columnar
