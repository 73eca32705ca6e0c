#pragma once

#include <optional>

#include "pg/postgres.h"
#include "vector/expression.h"

namespace columnar {

// Tells the compiler where the batches that it compiles for hold each value. It is asked only while
// one of the compiler's methods runs, never during evaluation, and may be asked again.
class InputMap {
 public:
  virtual ~InputMap() = default;

  // For Batch::Read.
  virtual InputId InputOf(const Var* column) = 0;
  // The same for a jsonb column of which only the keys at the top matter, or a text column of which
  // only the log pattern does.
  virtual InputId OutlineInputOf(const Var* column) { return InputOf(column); }
  // For Batch::ReadJson, if the batches can give a key of a jsonb column without the rest.
  virtual std::optional<InputId> KeyInputOf(const Var* /*column*/, JsonPath /*path*/) {
    return std::nullopt;
  }
};

}  // namespace columnar
