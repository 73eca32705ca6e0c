#include "executor/compile/known_inputs.h"

#include <algorithm>

namespace columnar {

InputId KnownInputs::InputOf(const Var* column) {
  if (source_ == nullptr) return Recall(column, {}).value();
  const InputId input = source_->InputOf(column);
  Remember(column, {}, input);
  return input;
}

std::optional<InputId> KnownInputs::KeyInputOf(const Var* column, JsonPath path) {
  if (source_ == nullptr) return Recall(column, path);
  const std::optional<InputId> input = source_->KeyInputOf(column, path);
  if (input) Remember(column, path, *input);
  return input;
}

std::optional<InputId> KnownInputs::Recall(const Var* column, JsonPath path) const {
  for (const Answer& answer : answers_) {
    if (answer.relation == column->varno && answer.attribute == column->varattno &&
        std::ranges::equal(answer.path, path)) {
      return answer.input;
    }
  }
  return std::nullopt;
}

void KnownInputs::Remember(const Var* column, JsonPath path, InputId input) {
  answers_.push_back({column->varno, column->varattno, {path.begin(), path.end()}, input});
}

}  // namespace columnar
