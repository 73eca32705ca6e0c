#pragma once

// PostgreSQL's lists, expressions and queries, with C++'s types. Like PostgreSQL's own functions,
// these allocate with palloc and may jump.

#include <initializer_list>
#include <new>
#include <type_traits>

#include "pg/compat_rewrite.h"

namespace columnar {

// A List for a range-based loop. T is a pointer type, Oid or int.
template <typename T>
class Each {
 public:
  explicit Each(const List* list) : list_(list) {}

  Each begin() const { return *this; }
  Each end() const { return *this; }
  bool operator!=(const Each& /*end*/) const { return index_ < list_length(list_); }
  void operator++() { ++index_; }
  T operator*() const {
    if constexpr (std::is_pointer_v<T>) {
      return static_cast<T>(list_nth(list_, index_));
    } else if constexpr (std::is_same_v<T, Oid>) {
      return list_nth_oid(list_, index_);
    } else {
      return list_nth_int(list_, index_);
    }
  }

 private:
  const List* list_;
  int index_ = 0;
};

template <typename T>
T* Copy(const T* node) {
  return static_cast<T*>(copyObjectImpl(node));
}

template <typename T>
T* Allocate(size_t count = 1) {
  return static_cast<T*>(palloc0(sizeof(T) * count));
}

template <typename T>
T* PallocCopy(const T& value) {
  static_assert(std::is_trivially_destructible_v<T>);
  return new (palloc(sizeof(T))) T(value);
}

inline Node* AsNode(const void* node) { return static_cast<Node*>(const_cast<void*>(node)); }
inline Expr* AsExpr(const void* node) { return static_cast<Expr*>(const_cast<void*>(node)); }
inline Oid TypeOf(const void* expression) { return exprType(AsNode(expression)); }

// Whether `test` holds for some node of an expression or a list, parents first. It sees a subquery,
// but not what is inside.
template <typename Test>
bool AnyNode(const void* root, Test test) {
  struct Walk {
    static bool Visit(Node* node, void* context) {
      return node != nullptr &&
             ((*static_cast<Test*>(context))(node) || WalkExpression(node, Visit, context));
    }
  };
  return Walk::Visit(AsNode(root), &test);
}

// A copy in which each node is what `replace` returns for it, or is descended into if that is null.
template <typename Replace>
Node* ReplaceNodes(const void* root, Replace replace) {
  struct Walk {
    static Node* Visit(Node* node, void* context) {
      if (node == nullptr) return nullptr;
      const void* other = (*static_cast<Replace*>(context))(node);
      return other != nullptr ? AsNode(other) : MutateExpression(node, Visit, context);
    }
  };
  return Walk::Visit(AsNode(root), &replace);
}

// Calls `visit` for the query and for each one inside it.
template <typename Visit>
void ForEachQuery(Query* query, Visit visit) {
  struct Walk {
    static bool Descend(Node* node, void* context) {
      if (node == nullptr) return false;
      if (!IsA(node, Query)) return WalkExpression(node, Descend, context);
      (*static_cast<Visit*>(context))(castNode(Query, node));
      return WalkQuery(castNode(Query, node), Descend, context, 0);
    }
  };
  Walk::Descend(AsNode(query), &visit);
}

// The OIDs of the functions and aggregates that an expression, or a list of them, calls.
List* FunctionsIn(const void* expression);

// False if equal values of the expression can look different, as 1.0 and 1.00 do.
bool EqualMeansIdentical(const Expr* expression);

List* ListOf(std::initializer_list<const void*> members);
// The position of the first member that is equal() to `node`, or -1.
int PositionOf(const List* list, const void* node);

Expr* MakeValue(Oid type, Datum value);
Expr* MakeCall(Oid function, std::initializer_list<const void*> arguments);
Aggref* MakeAggregate(Oid function, Oid type, const List* arguments);
// A column of range table entry 1, of the same type as `model`.
Expr* MakeColumnLike(int column, const void* model);
// A column of `table`, as range table entry `varno`.
Expr* MakeTableColumn(Oid table, AttrNumber column, int varno = 1);
// `value` against a constant of its own type, by a btree strategy.
Expr* MakeComparison(const Expr* value, int strategy, Datum constant);
// CASE WHEN condition THEN result ELSE otherwise END, where no `otherwise` means NULL.
Expr* MakeChoice(const Expr* condition, const Expr* result, const Expr* otherwise = nullptr);
// Of the value itself, even if it is a row.
Expr* MakeNullTest(const Expr* value, NullTestType type);
// Null for no conditions.
Node* MakeConjunction(List* conditions);

List* MakeTargetList(const List* expressions);
// GROUP BY with the default equality of the expression's type.
SortGroupClause* MakeGroupClause(const Expr* expression);

// These have one range table entry and no columns yet.
Query* SelectFromRelation(Oid relation, AclMode required = ACL_NO_RIGHTS);
Query* SelectFromQuery(Query* subquery);
RangeTblEntry* MakeSubqueryEntry(Query* subquery, Alias* names);

TargetEntry* AddOutput(Query* query, const void* expression, const char* name = "value");
void AddGrouping(Query* query, TargetEntry* output);
void AddCondition(Query* query, const void* condition);

// The query of an ordinary view, read from the catalog without a lock; null for other relations.
Query* StoredQueryOf(Oid view);

char* QualifiedName(Oid relation);
// InvalidOid if there is no such relation.
Oid RelationOwner(Oid relation);

bool HoldsExclusiveLock(Oid table);

}  // namespace columnar
