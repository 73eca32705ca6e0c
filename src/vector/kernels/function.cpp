#include "vector/kernels/function.h"

#include <algorithm>
#include <utility>

#include "vector/column_access.h"

namespace columnar {
namespace {

bool RepeatsMuch(Arguments arguments, size_t rows) {
  constexpr size_t kLeastRepeats = 8;
  return std::ranges::all_of(arguments, [&](const Column* argument) {
    return argument->IsDictionary() && argument->entries() * kLeastRepeats <= rows;
  });
}

// Moves value i to rows[i], which is never before it.
template <typename T>
void MoveToRows(Rows rows, uint32_t batch_rows, Buffer<T>& values) {
  values.resize(batch_rows);
  if (rows.back() + size_t{1} == rows.size()) return;
  T* data = values.data();
  for (size_t place = rows.size(); place-- > 0;) data[rows[place]] = data[place];
}

class Call final : public Expression {
 public:
  Call(Operands operands, FunctionCaller caller)
      : operands_(std::move(operands)), caller_(std::move(caller)) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    return caller_.Apply(operands_.Evaluate(batch, rows), rows, batch.rows());
  }

 private:
  Operands operands_;
  FunctionCaller caller_;
};

class Let final : public Expression {
 public:
  Let(Operands operands, ExpressionPtr body)
      : operands_(std::move(operands)), body_(std::move(body)) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    ArgumentBatch values(operands_.Evaluate(batch, rows), batch.rows());
    return body_->Evaluate(values, rows);
  }

 private:
  Operands operands_;
  ExpressionPtr body_;
};

}  // namespace

FunctionCaller::FunctionCaller(ValueKind kind, FunctionPtr function, FallbackPtr fallback)
    : kind_(kind), function_(std::move(function)), fallback_(std::move(fallback)) {}

const Column& FunctionCaller::Apply(Arguments arguments, Rows rows, uint32_t batch_rows) {
  COLUMNAR_ASSERT(!rows.empty() && rows.back() < batch_rows);
  for (const Column* argument : arguments) {
    if (argument->nulls.empty()) continue;
    if (rows.data() != present_.data()) Assign(rows, present_);
    DropNulls(*argument, present_);
    rows = present_;
  }
  result_.Reset(kind_);
  if (rows.empty()) {
    result_.AppendNull();
    RepeatEntry(batch_rows, result_);
    return result_;
  }
  const bool chooses = !function_->IsCheap() || RepeatsMuch(arguments, rows.size());
  const Rows chosen = chooses ? representatives_.Choose(arguments, rows, batch_rows) : rows;
  declined_.clear();
  function_->Compute(arguments, chosen, result_, declined_);
  COLUMNAR_ASSERT(result_.rows == chosen.size());
  if (!declined_.empty()) ComputeDeclined(arguments, chosen);

  if (chosen.size() < rows.size() || IsBytes(kind_) || !result_.nulls.empty()) {
    COLUMNAR_ASSERT(chooses);
    representatives_.Spread(result_);
  } else {
    result_.rows = batch_rows;
    IsFloat(kind_) ? MoveToRows(rows, batch_rows, result_.floats)
                   : MoveToRows(rows, batch_rows, result_.integers);
  }
  for (const Column* argument : arguments) AddNulls(*argument, result_);
  return result_;
}

void FunctionCaller::ComputeDeclined(Arguments arguments, Rows chosen) {
  Selection rows;
  for (const uint16_t place : declined_) rows.push_back(chosen[place]);
  Column late;
  fallback_->Evaluate(arguments, rows, late);
  Column merged;
  merged.Reset(kind_);
  for (uint32_t place = 0, next = 0; place < result_.rows; ++place) {
    if (next < declined_.size() && declined_[next] == place) {
      CheckRoomFor(merged, late.ValueBytes(next));
      merged.AppendFrom(late, next++);
    } else {
      CheckRoomFor(merged, result_.ValueBytes(place));
      merged.AppendFrom(result_, place);
    }
  }
  result_ = std::move(merged);
}

Operands::Operands(std::vector<ExpressionPtr> expressions)
    : expressions_(std::move(expressions)), columns_(expressions_.size()) {}

Arguments Operands::Evaluate(Batch& batch, Rows rows) {
  for (size_t i = 0; i < columns_.size(); ++i)
    columns_[i] = &expressions_[i]->Evaluate(batch, rows);
  return columns_;
}

ExpressionPtr MakeCall(Operands operands, FunctionCaller caller) {
  return std::make_unique<Call>(std::move(operands), std::move(caller));
}

ExpressionPtr MakeLet(Operands operands, ExpressionPtr body) {
  return std::make_unique<Let>(std::move(operands), std::move(body));
}

}  // namespace columnar
