#include <algorithm>
#include <array>

#include "base/byte_writer.h"
#include "encoding/column_encoding.h"
#include "encoding/hex_strings.h"
#include "encoding/integers.h"
#include "encoding/pattern_finder.h"
#include "encoding/stored_patterns.h"
#include "encoding/string_interner.h"

namespace columnar {
namespace {

constexpr std::string_view kOutlinedValue = "0";

bool HasUuidDashes(std::string_view value) {
  return value.size() == 36 && value[8] == '-' && value[13] == '-' && value[18] == '-' &&
         value[23] == '-' && std::ranges::count(value, '-') == 4;
}

enum : uint8_t { kOutlineLetter = 0, kOutlineDigit = 1, kOutlineOther = 2 };

constexpr auto kOutlineClasses = [] {
  std::array<uint8_t, 256> classes{};
  for (int c = 0; c < 256; ++c) {
    const bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    classes[c] = is_letter ? kOutlineLetter : c >= '0' && c <= '9' ? kOutlineDigit : kOutlineOther;
  }
  return classes;
}();

std::string_view OutlineOfField(std::string_view value, FieldForm form) {
  if (form == FieldForm::kHex && HasUuidDashes(value)) return kOutlinedValue;
  // In an id, a branch on each character would be guessed wrong half of the time.
  uint8_t classes = 0;
  for (const char c : value) classes |= kOutlineClasses[static_cast<uint8_t>(c)];
  return classes == kOutlineDigit ? kOutlinedValue : value;
}

// Without decoding a value.
bool IsFieldOfUuids(const StoredField& field, uint32_t count) {
  if (field.form != FieldForm::kHex) return false;
  ByteReader in = field.values;
  if (ReadEncoding(in) == Encoding::kDictionary) {
    const uint32_t entries = in.VarintUpTo(count);
    Buffer<uint16_t> codes;
    DecodeIndexes(in, count, entries, codes);
  }
  return ReadEncoding(in) == Encoding::kHex && HasOnlyUuids(in, count);
}

// Appends the distinct outlines of one group after another.
class OutlineBuilder {
 public:
  OutlineBuilder(const StoredPatterns& patterns, Column& out) : patterns_(patterns), out_(out) {}

  // Appends each member's entry to `entries`.
  void Add(const StoredGroup& group, Buffer<uint16_t>& entries) {
    const std::string_view ending = patterns_.ReadFields(group, fields_);
    if (columns_.size() < fields_.size()) columns_.resize(fields_.size());
    // Members get the same class for as long as their fields have the same outlines.
    Buffer<uint32_t> classes(group.size, 0);
    // The last group may be of whole lines that are like no others, and may even be empty.
    const bool may_have_lines = &group == &patterns_.groups().back() && fields_.size() == 1;
    for (size_t i = 0; i < fields_.size(); ++i) {
      const StoredField& field = fields_[i];
      columns_[i].Reset(ValueKind::kBytes);
      const bool starts_word = field.before.empty() || !IsWordCharacter(field.before.back());
      if (field.form == FieldForm::kDigits && starts_word && !may_have_lines) continue;
      if (IsFieldOfUuids(field, group.size)) continue;
      DecodeField(fields_[i], group.size, columns_[i]);
      SplitClasses(i, classes);
    }
    const uint32_t first_entry = out_.rows;
    entries.resize(entries.size() + group.size);
    uint16_t* const entry_of = entries.end() - group.size;
    for (uint32_t member = 0; member < group.size; ++member) {
      if (first_entry + classes[member] == out_.rows) AddOutline(group, member, ending);
      entry_of[member] = first_entry + classes[member];
    }
  }

 private:
  struct Split {
    uint32_t from;
    uint32_t to;
  };

  void DecodeField(StoredField& field, uint32_t count, Column& column) const {
    if (field.form != FieldForm::kWords)
      return DecodeBytes(field.values, count, Wanted::All(), column);
    for (uint32_t word = 0; word < field.words; ++word)
      column.AppendBytes(patterns_.shared().BytesOfEntry(field.first_word + word));
    DecodeIndexes(field.values, count, field.words, column.codes);
    column.rows = count;
  }

  std::string_view OutlineAt(size_t field, uint32_t member) const {
    return columns_[field].rows == 0
               ? kOutlinedValue
               : OutlineOfField(columns_[field].BytesAt(member), fields_[field].form);
  }

  // Classes stay numbered in the order of their first members.
  void SplitClasses(size_t field, Buffer<uint32_t>& classes) {
    const Column& column = columns_[field];
    outlines_.resize(column.entries());
    bool varies = false;
    for (uint32_t entry = 0; entry < column.entries(); ++entry) {
      outlines_[entry] = OutlineOfField(column.BytesOfEntry(entry), fields_[field].form);
      varies |= outlines_[entry].data() != kOutlinedValue.data();
    }
    if (!varies) return columns_[field].Reset(ValueKind::kBytes);
    // The interner reads a Buffer's slack.
    const Buffer<char> outlined(1, kOutlinedValue[0]);
    StringInterner distinct;
    // For each entry, what became of the class of the last member that had it.
    splits_.assign(column.entries(), {UINT32_MAX, 0});
    Split of_outlined = {UINT32_MAX, 0};
    for (uint32_t member = 0; member < classes.size(); ++member) {
      const uint32_t entry = column.EntryOf(member);
      const bool is_outlined = outlines_[entry].data() == kOutlinedValue.data();
      Split& split = is_outlined ? of_outlined : splits_[entry];
      if (split.from != classes[member]) {
        split = {classes[member], distinct.Intern(is_outlined ? ViewOf(outlined) : outlines_[entry],
                                                  classes[member])};
      }
      classes[member] = split.to;
    }
  }

  void AddOutline(const StoredGroup& group, uint32_t member, std::string_view ending) {
    line_.clear();
    for (size_t i = 0; i < fields_.size(); ++i) {
      ByteWriter(line_).Bytes(fields_[i].before);
      ByteWriter(line_).Bytes(OutlineAt(i, member));
      group.fields.CheckDecodedSize(out_.bytes.size() + line_.size());
    }
    ByteWriter(line_).Bytes(ending);
    out_.AppendBytes(ViewOf(line_));
  }

  const StoredPatterns& patterns_;
  Column& out_;
  std::vector<StoredField> fields_;
  std::vector<Column> columns_;  // without rows for a field that is not decoded
  Buffer<std::string_view> outlines_;
  Buffer<Split> splits_;
  Buffer<char> line_;
};

}  // namespace

void DecodePatternOutlines(ByteReader& in, uint32_t count, Column& out) {
  const StoredPatterns patterns(in, count);
  out.Reset(ValueKind::kBytes);
  OutlineBuilder builder(patterns, out);
  Buffer<uint16_t> entries;
  Buffer<uint32_t> next;
  Buffer<uint32_t> ends;
  for (const StoredGroup& group : patterns.groups()) {
    next.push_back(entries.size());
    builder.Add(group, entries);
    ends.push_back(entries.size());
  }
  out.rows = count;
  out.codes.resize(count);
  for (uint32_t row = 0; row < count; ++row) {
    const uint16_t group = patterns.codes()[row];
    CheckIntact(next[group] < ends[group], "Patterns are miscounted.");
    out.codes[row] = entries[next[group]++];
  }
}

}  // namespace columnar
