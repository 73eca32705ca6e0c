#pragma once

// Compiled expressions capture settings and the values of stable functions, which can change
// between two fetches from a cursor. All of this may jump, and nothing has a destructor.

#include "pg/postgres.h"

namespace columnar {

// Whether the query is that of a named portal, whose rows can be fetched in parts.
bool IsCursorQuery(const EState* query);

// Whether an expression, or a list of them, can give other results in a later fetch.
bool MayChangeBetweenFetches(const void* expression);

// Whether the node, or one below that it does not first read to the end, computes something that
// can change between fetches.
bool StreamsChangeableWork(const Plan* plan);

// Notices changes in what the conditions of a cursor's node depend on.
class CursorWatch {
 public:
  enum class Settings : uint8_t { kFormats, kAll };

  // Null unless IsCursorQuery.
  static CursorWatch* Of(PlanState* node, Settings settings);

  // False if nothing can tell when the condition changes, so that it must run row by row.
  bool Add(Expr* condition);

  // Once a row has passed the conditions, so that evaluating their operands is safe.
  void NoteRow() {
    if (reading_ == nullptr) reading_ = Read();
  }
  void ForgetRows();
  // True at most once in a fetch. Without a row since ForgetRows, anything may have changed.
  bool HasChanged();

 private:
  CursorWatch(PlanState* node, Settings settings);
  StringInfo Read() const;

  PlanState* node_;
  Settings settings_;
  Portal cursor_;
  uint64 position_;
  bool is_at_end_;
  List* operands_ = NIL;  // ExprStates
  StringInfo reading_ = nullptr;
};

}  // namespace columnar
