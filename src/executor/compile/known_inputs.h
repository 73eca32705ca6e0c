#pragma once

#include <string>
#include <vector>

#include "executor/compile/input_map.h"

namespace columnar {

// Remembers another map's answers, so that an expression can be compiled after its inputs are
// fixed.
class KnownInputs final : public InputMap {
 public:
  explicit KnownInputs(InputMap& source) : source_(&source) {}

  // From now on it gives only the answers that it has given before.
  void Close() { source_ = nullptr; }

  InputId InputOf(const Var* column) override;
  std::optional<InputId> KeyInputOf(const Var* column, JsonPath path) override;

 private:
  struct Answer {
    int relation = 0;
    AttrNumber attribute = 0;
    std::vector<std::string> path;
    InputId input = 0;
  };

  std::optional<InputId> Recall(const Var* column, JsonPath path) const;
  void Remember(const Var* column, JsonPath path, InputId input);

  InputMap* source_;
  std::vector<Answer> answers_;
};

}  // namespace columnar
