#include "options/init.h"

#include "options/alter_table.h"
#include "options/columnar_relations.h"
#include "options/create_table.h"
#include "options/ddl_statement.h"
#include "pg/guard.h"
#include "pg/hooks.h"

namespace columnar {
namespace {

void ProcessTableOptions(const pg::UtilityCall& call) {
  const auto run = [&](auto* statement) {
    PlannedStmt changed = *call.planned;
    changed.utilityStmt = reinterpret_cast<Node*>(statement);
    pg::UtilityCall passed = call;
    // Hooks further on may keep the pointer, so it is the original wherever that can be.
    if (changed.utilityStmt != call.statement()) passed.planned = &changed;
    pg::Call([&] { passed.Run(); });
  };
  Node* statement = call.statement();
  DdlStatement ddl(nodeTag(statement));
  // In a read-only transaction, PostgreSQL's own refusal comes first.
  const bool is_ours = (CreatesTable(statement) || AltersStorage(statement)) && !XactReadOnly &&
                       OidIsValid(ColumnarAccessMethod());
  if (is_ours) statement = pg::Call([&] { return static_cast<Node*>(copyObjectImpl(statement)); });

  if (is_ours && IsA(statement, AlterTableStmt)) {
    AlterStorage(*castNode(AlterTableStmt, statement), ddl, run);
  } else {
    if (is_ours) PrepareCreateTable(statement, ddl);
    run(statement);
  }
  ddl.Finish();
}

[[gnu::hot]] void ReportObjectAccess(ObjectAccessType access, Oid catalog, Oid object, int column,
                                     void* details) {
  if (DdlStatement* ddl = DdlStatement::Innermost()) {
    ddl->OnObjectAccess(access, catalog, object, column, details);
  }
}

}  // namespace

void InitOptions() {
  pg::AroundUtility(pg::Phase::kDefinitions, ProcessTableOptions);
  pg::OnObjectAccess(pg::Phase::kDefinitions, ReportObjectAccess);
}

}  // namespace columnar
