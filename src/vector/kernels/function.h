#pragma once

// Strict functions of a row's values. A kernel computes the ordinary cases and declines the rest,
// which PostgreSQL then computes. So a kernel raises no error: errors are PostgreSQL's own.

#include <memory>
#include <vector>

#include "vector/expression.h"
#include "vector/kernels/representatives.h"

namespace columnar {

using Arguments = std::span<const Column* const>;

class ScalarFunction {
 public:
  virtual ~ScalarFunction() = default;

  // Whether it costs less than finding the rows that have equal arguments. If so, its
  // results are numbers.
  virtual bool IsCheap() const { return false; }

  // Fills `results`, which is empty, with a row for each of `rows`, which are in any order and have
  // no NULL argument. For a row that it declines it adds any value, and notes the place in
  // `declined`.
  virtual void Compute(Arguments arguments, Rows rows, Column& results, Selection& declined) = 0;
};

// Computes a function for any arguments, however slowly.
class Fallback {
 public:
  virtual ~Fallback() = default;

  // Makes `results` a flat column with a row for each of `rows`.
  virtual void Evaluate(Arguments arguments, Rows rows, Column& results) = 0;
};

using FunctionPtr = std::unique_ptr<ScalarFunction>;
using FallbackPtr = std::unique_ptr<Fallback>;

// Applies a function to columns: NULL for NULL, and once for rows that plainly have equal
// arguments.
class FunctionCaller {
 public:
  FunctionCaller(ValueKind kind, FunctionPtr function, FallbackPtr fallback);

  // As Expression::Evaluate, for a batch of `batch_rows`.
  const Column& Apply(Arguments arguments, Rows rows, uint32_t batch_rows);

 private:
  void ComputeDeclined(Arguments arguments, Rows chosen);

  ValueKind kind_;
  FunctionPtr function_;
  FallbackPtr fallback_;
  Representatives representatives_;
  Selection present_;
  Selection declined_;
  Column result_;
  Column scratch_;
};

// The values of some expressions in one batch.
class Operands {
 public:
  explicit Operands(std::vector<ExpressionPtr> expressions);
  // The first input of the batch.
  static Operands OnlyInput();

  Arguments Evaluate(Batch& batch, Rows rows);
  Expression& operator[](size_t place) { return *expressions_[place]; }

 private:
  std::vector<ExpressionPtr> expressions_;
  std::vector<const Column*> columns_;
};

// A batch whose inputs are some columns.
class ArgumentBatch final : public Batch {
 public:
  ArgumentBatch(Arguments columns, uint32_t rows) : columns_(columns), rows_(rows) {}

  uint32_t rows() const override { return rows_; }
  const Column& Read(InputId input) override { return *columns_[input]; }

 private:
  Arguments columns_;
  uint32_t rows_;
};

ExpressionPtr MakeCall(Operands operands, FunctionCaller caller);

// Evaluates `body` over a batch whose inputs are the operands, so that it may use each many times.
ExpressionPtr MakeLet(Operands operands, ExpressionPtr body);

}  // namespace columnar
