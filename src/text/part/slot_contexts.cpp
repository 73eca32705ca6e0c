#include "text/part/slot_contexts.h"

namespace columnar::part {

uint32_t SlotContexts::Find(std::string_view word, uint32_t ordinal) {
  constexpr size_t kMostNameBytes = 32;
  name_.clear();
  ByteWriter(name_).Fixed(ordinal);
  ByteWriter(name_).Bytes(word.substr(0, kMostNameBytes));
  const uint32_t context = names_.Intern(ViewOf(name_));
  if (context == contexts_.size()) contexts_.push_back({});
  return context;
}

size_t SlotContexts::MemoryBytes() const {
  return names_.MemoryBytes() + contexts_.size() * sizeof(Context) + values_.size() * sizeof(Value);
}

// Tokens that differ in their flags count as different values, so that any row speaks for its
// shape.
void SlotContexts::NoteValue(Context& context, Buffer<char>& variables, uint32_t offset) {
  const VariableHeader& variable = VariableHeader::At(variables, offset);
  const uint64_t head = HeadOf(variable.token());
  uint32_t* link = &context.first_value;
  uint32_t code = 0;
  for (; code < context.values; ++code, link = &values_[*link].next) {
    if (values_[*link].head != head) continue;
    const VariableHeader& known = VariableHeader::At(variables, values_[*link].offset);
    if (known.flags == variable.flags && EqualWithSlack(known.token(), variable.token())) break;
  }
  variables[offset + offsetof(VariableHeader, code)] = static_cast<char>(code);
  if (code < context.values) return;
  ++context.values;
  *link = values_.size();
  values_.push_back({head, offset, 0});
}

// Each further value may double the shapes that the context is in, so it must be well used.
bool SlotContexts::IsSteady(uint32_t context) const {
  constexpr uint32_t kOccurrencesPerValue = 256;
  const auto [occurrences, values, first_value] = contexts_[context];
  return values <= kMostValues && occurrences > 2 + (values - 1) * kOccurrencesPerValue;
}

}  // namespace columnar::part
