#pragma once

#include "engine/operator.h"

namespace columnar {

// Gives the host an operator's rows, in the order of their slices. Threads work in rounds of
// growing size, and never while the caller has control.
class ResultReader {
 public:
  // Prepares `source`.
  ResultReader(const EngineContext& context, Operator& source);

  bool Next(Slice& slice);

 private:
  struct Copy {
    uint64_t sequence = 0;
    uint32_t rows = 0;
    std::vector<Column> columns;
  };

  void RunRound();

  const EngineContext& context_;
  std::vector<InputId> inputs_;
  std::vector<StreamPtr> streams_;
  std::vector<uint8_t> has_ended_;
  size_t round_bytes_ = 1;
  std::vector<Copy> copies_;  // the last comes first
  OwnedBatch batch_;
};

}  // namespace columnar
