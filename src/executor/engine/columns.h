#pragma once

// Lists of expressions, as operators are built from them. All of this guards itself.

#include <vector>

#include "engine/keys/normal_keys.h"
#include "pg/nodes.h"

namespace columnar {

// What a node asks of one of its children: expressions over the child's target list, each a column.
class WantedColumns {
 public:
  // Gives the column that it has already, if it has.
  InputId Add(const Expr* expression, KeyForm form = KeyForm::kAsItIs);
  InputId AddAgain(const Expr* expression, KeyForm form);

  size_t size() const { return forms_.size(); }
  List* expressions() const { return expressions_; }
  KeyForm form(InputId column) const { return forms_[column]; }

 private:
  List* expressions_ = NIL;
  std::vector<KeyForm> forms_;
};

// Stands for an operator's column, with the type of `model`. It jumps.
Var* ColumnVariable(InputId column, const void* model);
Var* ColumnVariable(InputId column, Oid type);

// Replaces each Var with the expression at its place in a target list, or in a plain list.
List* InTermsOf(const List* expressions, const List* definitions);

// Whether it is a column, or keys of a jsonb column, which a child can give instead. It jumps.
bool IsReadable(const Node* expression);

// Restates expressions over the columns of an operator that passes on those of `wanted`, to which
// it adds.
List* OverWanted(const List* expressions, WantedColumns& wanted);

// The distinct columns, aggregates, window functions and calls of a set-returning function in some
// expressions, but for those inside one another. It jumps.
List* LeavesIn(const List* expressions, bool takes_json_keys);
List* ReplaceLeaves(const List* expressions, const List* leaves, const List* replacements);

// MakeChoice without copying, for Vars that are yet to be numbered. It jumps.
Expr* MakeSharingChoice(Expr* condition, Expr* result, Expr* otherwise);

std::vector<ValueKind> KindsOf(const List* expressions);

}  // namespace columnar
