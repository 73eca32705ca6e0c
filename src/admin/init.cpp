#include "admin/init.h"

#include "pg/postgres.h"

namespace columnar {
namespace {

ProcessUtility_hook_type utility_after_admin = nullptr;

void CheckAccessMethodIsFree(const CreateExtensionStmt& statement) {
  if (strcmp(statement.extname, "columnar") != 0 ||
      OidIsValid(get_extension_oid("columnar", true))) {
    return;
  }
  const Oid method = get_am_oid("columnar", true);
  if (!OidIsValid(method)) return;
  const Oid extension = getExtensionOfObject(AccessMethodRelationId, method);
  ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
          errmsg("this database already has an access method named \"columnar\""),
          OidIsValid(extension)
              ? errdetail("It belongs to extension \"%s\".", get_extension_name(extension))
              : 0,
          errhint("Convert its tables with ALTER TABLE ... SET ACCESS METHOD heap and drop it, or "
                  "use another database."));
}

void ProcessCreateExtension(PlannedStmt* planned, const char* text, bool is_read_only,
                            ProcessUtilityContext context, ParamListInfo parameters,
                            QueryEnvironment* environment, DestReceiver* destination,
                            QueryCompletion* completion) {
  if (IsA(planned->utilityStmt, CreateExtensionStmt)) {
    CheckAccessMethodIsFree(*castNode(CreateExtensionStmt, planned->utilityStmt));
  }
  utility_after_admin(planned, text, is_read_only, context, parameters, environment, destination,
                      completion);
}

}  // namespace

void InitAdmin() {
  utility_after_admin =
      ProcessUtility_hook != nullptr ? ProcessUtility_hook : standard_ProcessUtility;
  ProcessUtility_hook = ProcessCreateExtension;
}

}  // namespace columnar
