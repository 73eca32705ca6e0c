#pragma once

// Short ways to walk lists and to make expressions and queries.

#include <initializer_list>

#include "pg/compat_views.h"

namespace columnar::views {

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

inline Node* AsNode(const void* node) { return static_cast<Node*>(const_cast<void*>(node)); }
inline Expr* AsExpr(const void* node) { return static_cast<Expr*>(const_cast<void*>(node)); }
inline Oid TypeOf(const void* expression) { return exprType(AsNode(expression)); }

List* ListOf(std::initializer_list<const void*> members);
// The position of the first member that is equal() to `node`, or -1.
int PositionOf(const List* list, const void* node);

Expr* MakeValue(Oid type, Datum value);
Expr* MakeCall(Oid function, std::initializer_list<const void*> arguments);
Aggref* MakeAggregate(Oid function, Oid type, const List* arguments);
// A column of range table entry 1, of the same type as `model`.
Expr* MakeColumnLike(int column, const void* model);
// `value` against a constant of its own type, by a btree strategy.
Expr* MakeComparison(const Expr* value, int strategy, Datum constant);
// CASE WHEN condition THEN result ELSE otherwise END, where no `otherwise` means NULL.
Expr* MakeChoice(const Expr* condition, const Expr* result, const Expr* otherwise = nullptr);
// Of the value itself, even if it is a row.
Expr* MakeNullTest(const Expr* value, NullTestType type);
// Null for no conditions.
Node* MakeConjunction(List* conditions);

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

bool HoldsExclusiveLock(Oid table);

}  // namespace columnar::views
