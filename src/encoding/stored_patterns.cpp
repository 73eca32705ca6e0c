#include "encoding/stored_patterns.h"

#include "encoding/integers.h"

namespace columnar {

StoredPatterns::StoredPatterns(ByteReader& in, uint32_t count) {
  const uint32_t group_count = in.VarintUpTo(count);
  DecodeIndexes(in, count, group_count, codes_);
  const uint32_t shared_count = in.VarintUpTo(kMaxStreamValues);
  CheckIntact(shared_count > 0, "Patterns have no text.");
  DecodeStrings(in, shared_count, Wanted::All(), shared_);
  shared_.bytes.reserve(1);  // gives even no text some slack
  uint32_t members = 0;
  for (uint32_t first = 0; groups_.size() < group_count; first = groups_.back().end_shared) {
    const uint32_t size = in.VarintUpTo(count - members);
    const uint32_t end = first + in.VarintUpTo(shared_count - first);
    CheckIntact(size > 0 && end > first, "A pattern is empty.");
    groups_.push_back({size, first, end, in.Part()});
    members += size;
  }
  CheckIntact(members == count, "Patterns are miscounted.");
}

std::string_view StoredPatterns::ReadFields(const StoredGroup& group,
                                            std::vector<StoredField>& out) const {
  out.clear();
  uint32_t next = group.first_shared;
  for (ByteReader in = group.fields; in.remaining() > 0;) {
    const auto form = static_cast<FieldForm>(in.VarintUpTo(static_cast<int>(FieldForm::kText)));
    StoredField field{shared_.BytesOfEntry(next++), form, in.Part()};
    field.first_word = next;
    if (form == FieldForm::kWords) field.words = field.values.VarintUpTo(kMaxStreamValues);
    next += field.words;
    CheckIntact(next < group.end_shared, "A pattern lacks text.");
    out.push_back(field);
  }
  return shared_.BytesOfEntry(next);
}

}  // namespace columnar
