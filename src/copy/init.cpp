// Takes COPY FROM over. A statement that is refused, or that needs more than a BatchInsert does,
// goes to PostgreSQL before anything has been read.

#include "copy/init.h"

#include "copy/copy_rows.h"
#include "options/open_relation.h"
#include "pg/compat_upkeep.h"
#include "pg/hooks.h"
#include "table/access_method.h"
#include "table/write/batch_insert.h"

namespace columnar {
namespace {

bool IsPermittedPlainCopy(const CopyStmt& copy) {
  if (!copy.is_from || copy.whereClause != nullptr || XactReadOnly || IsInParallelMode()) {
    return false;
  }
  if (copy.filename == nullptr) return whereToSendOutput == DestRemote;
  return has_privs_of_role(
      GetUserId(), copy.is_program ? ROLE_PG_EXECUTE_SERVER_PROGRAM : ROLE_PG_READ_SERVER_FILES);
}

// Jumps.
CopyFromState BeginCopyInto(Relation table, const CopyStmt& copy, const pg::UtilityCall& call) {
  ParseState* state = make_parsestate(nullptr);
  state->p_sourcetext = call.text;
  pg::AddInsertTarget(state, table, copy.attlist);
  return BeginCopyFrom(state, table, nullptr, copy.filename, copy.is_program, nullptr, copy.attlist,
                       copy.options);
}

bool TryCopyInBatches(const CopyStmt& statement, const pg::UtilityCall& call) {
  const Oid relation =
      pg::Call([&] { return RangeVarGetRelid(statement.relation, RowExclusiveLock, true); });
  if (!OidIsValid(relation) || !IsColumnar(relation)) return false;
  const OpenRelation table(relation, NoLock);
  if (!BatchInsert::Accepts(table.get()) ||
      pg::Call([&] { return check_enable_rls(relation, InvalidOid, true) == RLS_ENABLED; })) {
    return false;
  }
  CopyFromState copy = pg::Call([&] { return BeginCopyInto(table.get(), statement, call); });
  const uint64_t rows = CopyRows(copy);
  pg::Call([&] {
    EndCopyFrom(copy);
    CommandCounterIncrement();
  });
  if (call.completion != nullptr) SetQueryCompletion(call.completion, CMDTAG_COPY, rows);
  return true;
}

[[gnu::hot]] void RunCopy(const pg::UtilityCall& call) {
  const Node* statement = call.statement();
  // An extension that was loaded earlier, such as one for auditing, must not be passed over.
  if (IsA(statement, CopyStmt) && pg::IsInnermostUtilityHook()) {
    const auto& copy = *reinterpret_cast<const CopyStmt*>(statement);
    if (IsPermittedPlainCopy(copy) && TryCopyInBatches(copy, call)) return;
  }
  call.Run();
}

}  // namespace

void InitCopy() { pg::AroundUtility(pg::Phase::kExecution, RunCopy); }

}  // namespace columnar
