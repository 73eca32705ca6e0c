#pragma once

#include "engine/operator.h"

namespace columnar {

struct JoinSpec {
  enum class Output : uint8_t { kPairs, kMatchedProbeRows, kUnmatchedProbeRows };

  Output output = Output::kPairs;
  // With kPairs: rows without a match come too, beside NULLs.
  bool keeps_probe_rows = false;
  bool keeps_build_rows = false;
  // The first so many columns of both sides, in normal form. A NULL matches nothing.
  size_t keys = 0;
  // Further conditions on pairs, if any. Called on the host for each lane.
  std::function<std::vector<PredicatePtr>()> compile_conditions;
  double expected_build_bytes = 0;
  double expected_probe_bytes = 0;
};

// Its columns are those of the probe side, and then those of the build side but for its keys.
OperatorPtr MakeHashJoin(const EngineContext& context, OperatorUsage& usage, OperatorPtr probe,
                         OperatorPtr build, JoinSpec spec);

}  // namespace columnar
