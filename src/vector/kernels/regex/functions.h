#pragma once

// SQL's functions of a text and a constant regular expression.

#include <string_view>

#include "vector/kernels/function.h"
#include "vector/kernels/regex/finder.h"

namespace columnar::regex {

// Both count from 1, and `start` in characters.
struct Occurrence {
  int64_t start = 1;
  int64_t number = 1;
};

FunctionPtr MakeTest(FinderPtr finder);
FunctionPtr MakeCount(FinderPtr finder, int64_t start);
// Capture 0 is the whole match.
FunctionPtr MakeExtraction(FinderPtr finder, Occurrence occurrence, int capture);
// Occurrence 0 stands for all.
FunctionPtr MakeReplacement(FinderPtr finder, Occurrence occurrence, std::string_view replacement);

bool NamesCaptures(std::string_view replacement);

}  // namespace columnar::regex
