#pragma once

#include <cstdint>
#include <optional>

#include "text/analysis.h"

namespace columnar {

// What an index makes of a column's values.
struct PartSpec {
  // Absent for a column that is not text.
  std::optional<Analysis> analysis;
  bool support_phrase = true;

  // Whether a row has one term, made by value_term.h, rather than a term for each token.
  bool HasWholeValues() const { return !analysis || analysis->parser() == Parser::kNone; }
  bool HasPositions() const { return support_phrase && !HasWholeValues(); }
  uint64_t Fingerprint() const { return analysis ? analysis->Fingerprint() : 0; }
};

}  // namespace columnar
