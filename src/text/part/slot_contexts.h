#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "text/part/term_table.h"
#include "text/part/variable_writer.h"

namespace columnar::part {

// Learns which numbers in a run's lines hardly vary, such as a version or a status. Those are
// cheaper, and exact, as words of their shapes. A context is "the nth number after that word".
class SlotContexts {
 public:
  uint32_t Find(std::string_view word, uint32_t ordinal);
  size_t MemoryBytes() const;

  // Counts the variable at `offset`, and sets its code.
  void Note(uint32_t context, Buffer<char>& variables, uint32_t offset) {
    ++contexts_[context].occurrences;
    if (contexts_[context].values <= kMostValues) NoteValue(contexts_[context], variables, offset);
  }
  void NoteRepeat(uint32_t context) { ++contexts_[context].occurrences; }

  // These are asked once all is noted.
  bool IsSteady(uint32_t context) const;
  bool IsConstant(uint32_t context) const { return contexts_[context].values == 1; }

 private:
  static constexpr uint32_t kMostValues = 16;

  struct Context {
    uint32_t occurrences;
    uint32_t values;
    uint32_t first_value;
  };
  struct Value {
    uint64_t head;
    uint32_t offset;
    uint32_t next;
  };

  void NoteValue(Context& context, Buffer<char>& variables, uint32_t offset);

  TermTable names_;
  Buffer<char> name_;
  Buffer<Context> contexts_;
  Buffer<Value> values_;
};

}  // namespace columnar::part
