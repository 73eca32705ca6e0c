#include "options/init.h"

#include "options/alter_table.h"
#include "options/columnar_relations.h"
#include "options/create_table.h"
#include "options/ddl_statement.h"
#include "pg/guard.h"

namespace columnar {
namespace {

ProcessUtility_hook_type utility_after_options = nullptr;
object_access_hook_type object_access_before_options = nullptr;

void ProcessTableOptions(PlannedStmt* planned, const char* text, bool is_read_only,
                         ProcessUtilityContext context, ParamListInfo parameters,
                         QueryEnvironment* environment, DestReceiver* destination,
                         QueryCompletion* completion) {
  pg::Entry([&] {
    const auto run = [&](auto* statement) {
      PlannedStmt changed = *planned;
      changed.utilityStmt = reinterpret_cast<Node*>(statement);
      // Hooks further on may keep the pointer, so it is the original wherever that can be.
      PlannedStmt* passed = changed.utilityStmt == planned->utilityStmt ? planned : &changed;
      pg::Call([&] {
        utility_after_options(passed, text, is_read_only, context, parameters, environment,
                              destination, completion);
      });
    };
    Node* statement = planned->utilityStmt;
    DdlStatement ddl(nodeTag(statement));
    // In a read-only transaction, PostgreSQL's own refusal comes first.
    const bool is_ours = (CreatesTable(statement) || AltersStorage(statement)) && !XactReadOnly &&
                         OidIsValid(ColumnarAccessMethod());
    if (is_ours)
      statement = pg::Call([&] { return static_cast<Node*>(copyObjectImpl(statement)); });

    if (is_ours && IsA(statement, AlterTableStmt)) {
      AlterStorage(*castNode(AlterTableStmt, statement), ddl, run);
    } else {
      if (is_ours) PrepareCreateTable(statement, ddl);
      run(statement);
    }
    ddl.Finish();
  });
}

void ReportObjectAccess(ObjectAccessType access, Oid catalog, Oid object, int column,
                        void* details) {
  if (object_access_before_options != nullptr) {
    object_access_before_options(access, catalog, object, column, details);
  }
  DdlStatement* ddl = DdlStatement::Innermost();
  if (ddl == nullptr) return;
  pg::Entry([&] { ddl->OnObjectAccess(access, catalog, object, column, details); });
}

}  // namespace

void InitOptions() {
  utility_after_options =
      ProcessUtility_hook != nullptr ? ProcessUtility_hook : standard_ProcessUtility;
  ProcessUtility_hook = ProcessTableOptions;
  object_access_before_options = object_access_hook;
  object_access_hook = ReportObjectAccess;
}

}  // namespace columnar
