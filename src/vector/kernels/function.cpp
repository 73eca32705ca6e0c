#include "vector/kernels/function.h"

#include <algorithm>
#include <utility>

#include "vector/column_access.h"
#include "vector/kernels/leaves.h"

namespace columnar {
namespace {

bool RepeatsMuch(Arguments arguments, size_t rows) {
  constexpr size_t kLeastRepeats = 8;
  return std::ranges::all_of(arguments, [&](const Column* argument) {
    return argument->IsDictionary() && argument->entries() * kLeastRepeats <= rows;
  });
}

// The one argument that is not a constant, if it is a dictionary that these rows use much of.
const Column* LoneDictionary(Arguments arguments, Rows rows) {
  constexpr size_t kMostEntriesPerRow = 4;
  const Column* lone = nullptr;
  for (const Column* argument : arguments) {
    if (argument->entries() == 1) continue;
    if (lone != nullptr) return nullptr;
    lone = argument;
  }
  return lone != nullptr && lone->IsDictionary() &&
                 lone->entries() <= rows.size() * kMostEntriesPerRow
             ? lone
             : nullptr;
}

// Numbers are easier to work with flat, unless they repeat much.
template <typename T>
void Flatten(Rows rows, Column& numbers, Column& scratch) {
  FlatValues(numbers, rows, EntriesOf<T>(scratch));
  EntriesOf<T>(numbers).swap(EntriesOf<T>(scratch));
  numbers.codes.clear();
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
  Rows chosen = rows;
  if (chooses) {
    const Column* lone = LoneDictionary(arguments, rows);
    chosen = lone != nullptr ? representatives_.ChooseByEntry(*lone, rows)
                             : representatives_.Choose(arguments, rows, batch_rows);
  }
  declined_.clear();
  function_->Compute(arguments, chosen, result_, declined_);
  COLUMNAR_ASSERT(result_.rows == chosen.size());
  if (!declined_.empty()) ComputeDeclined(arguments, chosen);

  if (chooses) {
    representatives_.Spread(result_);
    if (!IsBytes(kind_) && result_.IsDictionary() && chosen.size() * 2 > rows.size()) {
      IsFloat(kind_) ? Flatten<double>(rows, result_, scratch_)
                     : Flatten<int64_t>(rows, result_, scratch_);
    }
  } else {
    result_.rows = batch_rows;
    if (!result_.nulls.empty()) {
      const Buffer<uint8_t> by_place = std::exchange(result_.nulls, Buffer<uint8_t>(batch_rows, 0));
      for (size_t place = 0; place < rows.size(); ++place) {
        result_.nulls[rows[place]] = by_place[place];
      }
    }
    IsFloat(kind_) ? MoveToRows(rows, batch_rows, result_.floats)
                   : MoveToRows(rows, batch_rows, result_.integers);
  }
  for (const Column* argument : arguments) AddNulls(*argument, result_);
  return result_;
}

void FunctionCaller::ComputeDeclined(Arguments arguments, Rows chosen) {
  // In the order of the rows, so that the error is that of the first.
  std::ranges::sort(declined_, {}, [&](uint16_t place) { return chosen[place]; });
  constexpr uint16_t kComputed = UINT16_MAX;
  Buffer<uint16_t> late_row(chosen.size(), kComputed);
  Selection rows;
  for (const uint16_t place : declined_) {
    late_row[place] = rows.size();
    rows.push_back(chosen[place]);
  }
  Column late;
  fallback_->Evaluate(arguments, rows, late);
  Column merged;
  merged.Reset(kind_);
  for (uint32_t place = 0; place < result_.rows; ++place) {
    const bool is_late = late_row[place] != kComputed;
    const Column& source = is_late ? late : result_;
    const uint32_t row = is_late ? late_row[place] : place;
    CheckRoomFor(merged, source.ValueBytes(row));
    merged.AppendFrom(source, row);
  }
  result_ = std::move(merged);
}

Operands::Operands(std::vector<ExpressionPtr> expressions)
    : expressions_(std::move(expressions)), columns_(expressions_.size()) {}

Operands Operands::OnlyInput() {
  std::vector<ExpressionPtr> input;
  input.push_back(MakeColumnInput(0));
  return Operands(std::move(input));
}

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
