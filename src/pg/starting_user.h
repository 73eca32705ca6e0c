#pragma once

// PostgreSQL checks a query's privileges when it starts, and a cursor can then be fetched under
// another role. Our nodes prepare much of their work only when a row needs it, and do so as the
// role that started the query. All of this may jump.

#include <type_traits>

#include "pg/postgres.h"

namespace columnar::pg {

// While the executor starts.
void NoteStartingUser(EState* query);

// The current user, if none was noted.
Oid StartingUserOf(const EState* query);

// After an error, it is the abort that restores the user.
template <typename Prepare>
auto AsUser(Oid user, Prepare prepare) {
  Oid current = InvalidOid;
  int security = 0;
  GetUserIdAndSecContext(&current, &security);
  if (user == current) return prepare();
  SetUserIdAndSecContext(user, security | SECURITY_LOCAL_USERID_CHANGE);
  if constexpr (std::is_void_v<decltype(prepare())>) {
    prepare();
    SetUserIdAndSecContext(current, security);
  } else {
    const auto prepared = prepare();
    SetUserIdAndSecContext(current, security);
    return prepared;
  }
}

// ExecInitExpr, for a query that is already running.
inline ExprState* InitLateExpression(Expr* expression, const EState* query,
                                     PlanState* parent = nullptr) {
  return AsUser(StartingUserOf(query), [&] { return ExecInitExpr(expression, parent); });
}

}  // namespace columnar::pg
