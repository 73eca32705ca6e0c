#pragma once

#include <string_view>
#include <vector>

#include "base/text_hints.h"
#include "encoding/stored_patterns.h"

namespace columnar {

// Drops the fields and the constant text of a group that surely lie outside a part of its lines,
// but for the separators before it. Returns the new ending. The constant text now lies in `text`.
std::string_view TrimToPart(const StoredPatterns& patterns, TextPart part,
                            std::vector<StoredField>& fields, std::string_view ending,
                            Buffer<char>& text);

}  // namespace columnar
