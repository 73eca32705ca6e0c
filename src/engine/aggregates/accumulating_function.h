#pragma once

#include <functional>

#include "engine/aggregates/aggregate_function.h"

namespace columnar {

// An aggregate for groups only, given how to make its accumulators. They may refer to what
// `factory` holds.
class AccumulatingFunction final : public AggregateFunction {
 public:
  using Factory = std::function<std::unique_ptr<Accumulator>(const ValueSpace&)>;

  AccumulatingFunction(std::vector<ValueKind> states, std::vector<ValueKind> results,
                       Factory factory)
      : factory_(std::move(factory)) {
    state_kinds = std::move(states);
    result_kinds = std::move(results);
  }

  std::unique_ptr<Accumulator> MakeAccumulator(const ValueSpace& space) const override {
    return factory_(space);
  }

 private:
  Factory factory_;
};

}  // namespace columnar
