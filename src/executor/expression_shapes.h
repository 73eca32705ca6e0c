#pragma once

// Questions about planned expressions. Those marked "jumps" may raise PostgreSQL errors.

#include <optional>
#include <string_view>

#include "pg/nodes.h"
#include "table/column_type.h"
#include "vector/array.h"

namespace columnar {

inline Expr* ExprAt(const List* list, int place) {
  return static_cast<Expr*>(list_nth(list, place));
}

Expr* WithoutRelabel(Expr* expression);

// An operator or a function with its arguments.
struct FunctionCall {
  Oid function = InvalidOid;  // invalid for any other expression
  List* arguments = NIL;
  Oid collation = InvalidOid;

  explicit FunctionCall(Expr* expression);
  Expr* argument(int place) const { return ExprAt(arguments, place); }
};

// Whether it may be evaluated ahead of time, out of order, and once for equal rows. Jumps.
bool CanRunOnBatches(Expr* expression);

inline bool DependsOnRow(Expr* expression) { return contain_var_clause(AsNode(expression)); }

// The ordinary attributes that it reads; a whole-row reference reads all. Jumps.
Bitmapset* AttributesIn(List* expressions, TupleDesc table);

// Whether it is a chain of ->, ->>, #>, #>> and subscripts that names keys of a jsonb column.
// Jumps.
bool IsJsonAccess(Expr* expression);

// Stands for a jsonb document of which only the keys at the top matter, so that its values may be
// anything. Only the compiler can evaluate it. The first jumps, and the second gives null for any
// other expression.
Expr* MakeOutlineOf(Expr* document);
Expr* OutlinedDocument(Expr* expression);

// Whether it compares a column or a jsonb key with a constant or a query parameter, and so is cheap
// and cannot fail. Jumps.
bool IsPlainComparison(Expr* test);

// Whether a sort key's order is the physical order of its values or the reverse. Jumps.
enum class PhysicalOrder : uint8_t { kOther, kAscending, kDescending };
PhysicalOrder PhysicalOrderOf(Expr* key, Oid sort_operator);

// Guards itself.
ColumnType ColumnTypeOf(Oid type);
inline ColumnType ColumnTypeOf(Expr* value) { return ColumnTypeOf(exprType(AsNode(value))); }

// For arrays of that type. Guards itself.
ElementType ElementTypeOf(Oid type);

// The bytes of a varlena, detoasted into the current memory context if need be. Guards itself.
std::string_view VarlenaBytes(Datum value);

// Replaces the parts of an expression that are better read or computed a batch at a time with Vars
// that number those parts from 1. Jumps.
struct PartExtractor {
  int varno = 0;
  bool takes_columns = false;
  bool takes_buckets = false;
  bool takes_key_tests = false;  // ?, ?|, ?& and @> with a constant
  List* parts = NIL;

  Node* Extract(Node* node);
};

}  // namespace columnar
