#include "views/ddl/materialized_syntax.h"

#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/upkeep/maintenance.h"

namespace columnar::views {
namespace {

struct NamedObject {
  ObjectType* type = nullptr;
  const RangeVar* name = nullptr;
};

NamedObject NamedIfMaterialized(ObjectType* type, Node* name) {
  return {type, *type == OBJECT_MATVIEW ? makeRangeVarFromNameList(castNode(List, name)) : nullptr};
}

NamedObject ObjectOf(Node* statement) {
  switch (nodeTag(statement)) {
    case T_AlterTableStmt:
      return {&castNode(AlterTableStmt, statement)->objtype,
              castNode(AlterTableStmt, statement)->relation};
    case T_AlterObjectSchemaStmt:
      return {&castNode(AlterObjectSchemaStmt, statement)->objectType,
              castNode(AlterObjectSchemaStmt, statement)->relation};
    case T_RenameStmt: {
      auto* rename = castNode(RenameStmt, statement);
      return {rename->renameType == OBJECT_COLUMN ? &rename->relationType : &rename->renameType,
              rename->relation};
    }
    case T_CommentStmt:
      return NamedIfMaterialized(&castNode(CommentStmt, statement)->objtype,
                                 castNode(CommentStmt, statement)->object);
    case T_SecLabelStmt:
      return NamedIfMaterialized(&castNode(SecLabelStmt, statement)->objtype,
                                 castNode(SecLabelStmt, statement)->object);
    default:
      return {};
  }
}

}  // namespace

Node* RespellForView(const Node* statement) {
  const NamedObject object = ObjectOf(AsNode(statement));
  if (object.name == nullptr || *object.type != OBJECT_MATVIEW ||
      !OidIsValid(ContinuousViewNamed(object.name)))
    return nullptr;
  Node* respelled = Copy(statement);
  *ObjectOf(respelled).type = OBJECT_VIEW;
  return respelled;
}

void RefreshContinuousOrMaterializedView(const pg::UtilityCall& call) {
  const auto* statement = castNode(RefreshMatViewStmt, call.statement());
  const Oid view = ContinuousViewNamed(statement->relation);
  if (!OidIsValid(view)) return call.Run();
  RebuildView(LockOwnView(view, "REFRESH MATERIALIZED VIEW"), statement->skipData);
}

}  // namespace columnar::views
