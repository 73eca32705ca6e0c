// Plans and runs a query from rest_query.h in the middle of another statement's execution.
#pragma once

#include "pg/postgres.h"

namespace columnar::rewrite {

// All zeroes is a scan that has not started.
class RestScan {
 public:
  // Runs `query` to its end with the snapshot of `parent`. `parameters` are ExprStates.
  void Run(PlanState* parent, const Query* query, const List* parameters, bool allows_workers);

  // Null after the last row.
  TupleTableSlot* Next();

  // Prints the plan of the last run, if there was one.
  void Explain(ExplainState* explain) const;

  void End();

 private:
  MemoryContext memory_;
  QueryDesc* query_;
  Tuplestorestate* rows_;
  TupleTableSlot* slot_;
};

// True while such a query is planned: it must not be answered from a view in turn.
bool IsPlanningRest();

}  // namespace columnar::rewrite
