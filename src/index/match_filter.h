#pragma once

#include <memory>
#include <span>

#include "base/column.h"
#include "pg/postgres.h"

namespace columnar {

class Matcher;

// A MATCH predicate, run on a batch at a time where no index answers it. It throws rather than
// jumps, and its destructor does not call PostgreSQL.
class MatchFilter {
 public:
  // If `clause` is a MATCH predicate on text whose query is the same for every row, the text
  // expression that it searches. Otherwise null.
  static Expr* OperandOf(Expr* clause);

  // `clause` has an operand. Evaluates the query now, through `parent` and its expression context.
  MatchFilter(Expr* clause, PlanState* parent);
  ~MatchFilter();

  // If so, the predicate is NULL for every row.
  bool query_is_null() const { return matcher_ == nullptr; }

  // Sets matches[row] to 1 or 0 for each of `rows`. It is 0 where the predicate is NULL.
  void Run(const Column& operand, std::span<const uint16_t> rows, uint8_t* matches);

 private:
  std::unique_ptr<Matcher> matcher_;
  Buffer<uint8_t> entry_results_;
};

}  // namespace columnar
