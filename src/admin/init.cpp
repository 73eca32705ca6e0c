#include "admin/init.h"

#include "pg/hooks.h"

namespace columnar {
namespace {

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

void ProcessCreateExtension(const pg::UtilityCall& call) {
  if (IsA(call.statement(), CreateExtensionStmt)) {
    CheckAccessMethodIsFree(*castNode(CreateExtensionStmt, call.statement()));
  }
  call.Run();
}

}  // namespace

void InitAdmin() { pg::AroundUtility(pg::Phase::kDefinitions, ProcessCreateExtension); }

}  // namespace columnar
