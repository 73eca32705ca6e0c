// PostgreSQL's lists and nodes, with C++'s types.
//
// Code in this folder is written as PostgreSQL's own: it holds no object with a destructor,
// allocates with palloc and reports with ereport.
#pragma once

#include <new>
#include <type_traits>

#include "pg/compat_rewrite.h"
#include "pg/postgres.h"

namespace columnar::rewrite {

inline Node* AsNode(const void* node) { return static_cast<Node*>(const_cast<void*>(node)); }
inline Expr* AsExpr(const void* node) { return static_cast<Expr*>(const_cast<void*>(node)); }

template <typename T>
T* Copy(const T* node) {
  return static_cast<T*>(copyObjectImpl(node));
}

// A copy of `value` in the current memory context.
template <typename T>
T* Allocate(const T& value) {
  static_assert(std::is_trivially_destructible_v<T>);
  return new (palloc(sizeof(T))) T(value);
}

// for (Expr* item : Items<Expr>(list)). The list must not grow meanwhile.
template <typename T>
class Items {
 public:
  struct Iterator {
    const ListCell* cell;

    T* operator*() const { return static_cast<T*>(lfirst(cell)); }
    void operator++() { ++cell; }
    bool operator==(const Iterator&) const = default;
  };

  explicit Items(const List* list) : list_(list) {}
  Iterator begin() const { return {list_head(list_)}; }
  Iterator end() const { return {list_ == NIL ? nullptr : list_head(list_) + list_->length}; }

 private:
  const List* list_;
};

inline List* MakeTargetList(const List* expressions) {
  List* entries = NIL;
  for (Expr* expression : Items<Expr>(expressions)) {
    const auto number = static_cast<AttrNumber>(list_length(entries) + 1);
    entries = lappend(entries, makeTargetEntry(expression, number, nullptr, false));
  }
  return entries;
}

inline Expr* MakeNullTest(Expr* value, NullTestType type) {
  NullTest* test = makeNode(NullTest);
  test->arg = value;
  test->nulltesttype = type;
  test->location = -1;
  return &test->xpr;
}

// GROUP BY with the default equality of the expression's type.
inline SortGroupClause* MakeGroupClause(const Expr* expression) {
  SortGroupClause* clause = makeNode(SortGroupClause);
  get_sort_group_operators(exprType(AsNode(expression)), false, true, false, &clause->sortop,
                           &clause->eqop, nullptr, &clause->hashable);
  return clause;
}

}  // namespace columnar::rewrite
