#include "encoding/pattern_trimming.h"

namespace columnar {
namespace {

bool FieldMayHold(const StoredPatterns& patterns, const StoredField& field, char byte) {
  if (field.form == FieldForm::kText) return true;
  const std::string_view bytes =
      field.form == FieldForm::kWords ? patterns.WordsOf(field).Joined() : AlphabetOf(field.form);
  return bytes.find(byte) != std::string_view::npos;
}

}  // namespace

std::string_view TrimToPart(const StoredPatterns& patterns, TextPart part,
                            std::vector<StoredField>& fields, std::string_view ending,
                            Buffer<char>& text) {
  // So that it does not move.
  text.reserve(patterns.shared().bytes.size() + 1);
  text.clear();
  // Each line has reached at least this part, and while `is_exact`, no later one.
  uint32_t reached = 1;
  bool is_exact = true;
  const auto may_be_inside = [&] {
    return is_exact ? reached == part.number : reached <= part.number;
  };
  const auto copy = [&](std::string_view constant) {
    for (const char byte : constant) {
      if (reached > part.number) return;
      if (byte == part.separator || may_be_inside()) text.push_back(byte);
      if (byte == part.separator) ++reached;
    }
  };
  size_t kept = 0;
  size_t start = 0;
  for (StoredField field : fields) {
    copy(field.before);
    if (reached > part.number) break;
    is_exact = is_exact && !FieldMayHold(patterns, field, part.separator);
    if (!may_be_inside()) continue;
    field.before = {text.data() + start, text.size() - start};
    start = text.size();
    fields[kept++] = field;
  }
  fields.erase(fields.begin() + static_cast<ptrdiff_t>(kept), fields.end());
  copy(ending);
  return {text.data() + start, text.size() - start};
}

}  // namespace columnar
