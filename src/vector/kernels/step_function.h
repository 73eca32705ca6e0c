#pragma once

#include <cstdint>
#include <memory>

#include "vector/expression.h"

namespace columnar {

// A strict function of an integer that is constant over long stretches, such as a time bucket.
class StepFunction {
 public:
  struct Step {
    int64_t first = 0;
    int64_t last = 0;  // inclusive
  };

  virtual ~StepFunction() = default;

  // A stretch that holds `argument`, and over which the function has one value.
  virtual Step StepOf(int64_t argument) = 0;
  // Makes `results` a flat column of the function's value for each row of `arguments`.
  virtual void Compute(const Column& arguments, Column& results) = 0;
};

// The stretch of `width` that holds `argument`, where one begins at `origin`. It is cut short at
// the ends of the integers.
StepFunction::Step FixedStepOf(int64_t argument, int64_t origin, int64_t width);

// Computes the function once for each step that occurs, and gives a dictionary. A block that lies
// within one step is not read.
ExpressionPtr MakeSteps(ExpressionPtr argument, std::unique_ptr<StepFunction> function);

}  // namespace columnar
