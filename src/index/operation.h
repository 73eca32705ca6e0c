#pragma once

#include <optional>

#include "pg/postgres.h"

namespace columnar {

// operand OPERATOR value, or operand OPERATOR ANY (value), or the same with ALL.
struct Operation {
  Oid operator_oid = InvalidOid;
  Oid collation = InvalidOid;
  Expr* operand = nullptr;
  Expr* value = nullptr;
  bool is_array = false;
  bool needs_all = false;
  bool negated = false;

  // NOT (x <> ALL (a)) is x = ANY (a), and so on.
  void UseNegator() {
    operator_oid = get_negator(operator_oid);
    needs_all = is_array && !needs_all;
    negated = !negated;
  }
};

// Nothing unless one side is the same for every row. Of an operator and its negator it picks the
// one that says what a row has. Calls PostgreSQL unguarded.
std::optional<Operation> AsOperation(Expr* qual, bool negated);

bool IsLikeOperator(Oid operator_oid);

}  // namespace columnar
