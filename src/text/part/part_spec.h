#pragma once

#include <cstdint>
#include <optional>

#include "base/checksum.h"
#include "text/analysis.h"
#include "text/part/layout.h"

namespace columnar {

// What an index makes of a column's values.
struct PartSpec {
  // Absent for a column that is neither text nor jsonb.
  std::optional<Analysis> analysis;
  bool support_phrase = true;
  // The values are jsonb, whose keys and texts json_terms.h makes into tokens.
  bool has_documents = false;

  // Whether a row has one term, made by value_term.h, rather than a term for each token.
  bool HasWholeValues() const {
    return !analysis || (analysis->parser() == Parser::kNone && !has_documents);
  }
  bool HasPositions() const { return support_phrase && !HasWholeValues(); }
  // Changes with all that decides a part's bytes, but for its positions.
  uint64_t Fingerprint() const {
    const char form = static_cast<char>(part::kFormatVersion << 1 | has_documents);
    return StableHash({&form, 1}, analysis ? analysis->Fingerprint() : 0);
  }
};

}  // namespace columnar
