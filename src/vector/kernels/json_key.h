#pragma once

#include <memory>
#include <string>
#include <vector>

#include "vector/expression.h"

namespace columnar {

// The values at a path of a jsonb column, in whichever form they have in each batch.
class JsonKey {
 public:
  virtual ~JsonKey() = default;

  // As Expression::Evaluate.
  virtual const JsonValues& Read(Batch& batch, Rows rows) = 0;
  virtual std::optional<Zone> ZoneOf(ZoneSource& /*source*/) { return std::nullopt; }
};

// For batches that hold the key apart.
std::unique_ptr<JsonKey> MakeStoredKey(InputId input);
std::unique_ptr<JsonKey> MakeExtractedKey(ExpressionPtr documents, std::vector<std::string> path);

}  // namespace columnar
