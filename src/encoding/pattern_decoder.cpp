#include <algorithm>
#include <cstring>
#include <vector>

#include "encoding/column_encoding.h"
#include "encoding/integers.h"
#include "encoding/pattern_trimming.h"
#include "encoding/stored_patterns.h"

namespace columnar {
namespace {

// Builds the strings of one group after another.
class LineBuilder {
 public:
  LineBuilder(const StoredPatterns& patterns, TextPart part, Column& out)
      : patterns_(patterns), part_(part), out_(out) {
    out_.offsets.assign(1, 0);
    out_.bytes.clear();
  }

  // Returns whether the lines are all the same, and so have been given one entry.
  bool Add(const StoredGroup& group, Wanted wanted) {
    std::string_view ending = patterns_.ReadFields(group, fields_);
    if (part_.number != 0) ending = TrimToPart(patterns_, part_, fields_, ending, trimmed_);
    const uint32_t count = fields_.empty() ? 1 : wanted.CountOf(group.size);
    if (columns_.size() < fields_.size()) columns_.resize(fields_.size());
    pieces_.clear();
    uint64_t size = out_.bytes.size() + count * ending.size();
    for (size_t i = 0; i < fields_.size(); ++i) {
      pieces_.push_back(DecodeField(fields_[i], group.size, wanted, columns_[i]));
      size += pieces_.back().TotalBytes(count);
      group.fields.CheckDecodedSize(size);
    }
    group.fields.CheckDecodedSize(size);

    const size_t start = out_.bytes.size();
    out_.bytes.reserve(1);
    out_.bytes.resize(size);
    out_.offsets.resize(out_.offsets.size() + count);
    Join(pieces_, ending, out_.bytes.data(), start, {out_.offsets.end() - count, count});
    return fields_.empty();
  }

 private:
  struct Piece {
    std::string_view before;
    const uint16_t* codes;  // null if each line has a value of its own
    const uint32_t* offsets;
    const char* bytes;

    std::string_view operator[](uint32_t line) const {
      const uint32_t entry = codes == nullptr ? line : codes[line];
      return {bytes + offsets[entry], offsets[entry + 1] - offsets[entry]};
    }
    uint64_t TotalBytes(uint32_t count) const {
      uint64_t total = count * before.size();
      if (codes == nullptr) return total + offsets[count];
      for (uint32_t line = 0; line < count; ++line) total += (*this)[line].size();
      return total;
    }
  };

  static char* Put(std::string_view text, char* out) {
    constexpr size_t kShort = 16;
    if (!kSlackIsPoisoned && text.size() <= kShort) [[likely]] {
      std::memcpy(out, text.data(), kShort);
    } else {
      CopyWithSlack(text.data(), text.size(), out);
    }
    return out + text.size();
  }

  // Inlined, it runs out of registers.
  [[gnu::noinline]] static void Join(std::span<const Piece> pieces, std::string_view ending,
                                     char* bytes, size_t start, std::span<uint32_t> ends) {
    char* next = bytes + start;
    for (uint32_t line = 0; line < ends.size(); ++line) {
      for (const Piece& piece : pieces) next = Put(piece[line], Put(piece.before, next));
      next = Put(ending, next);
      ends[line] = next - bytes;
    }
  }

  Piece DecodeField(StoredField& field, uint32_t count, Wanted wanted, Column& column) const {
    if (field.form == FieldForm::kWords) {
      DecodeIndexes(field.values, count, field.words, column.codes);
      wanted.Keep(column.codes);
      const Column& shared = patterns_.shared();
      return {field.before, column.codes.data(), &shared.offsets[field.first_word],
              shared.bytes.data()};
    }
    DecodeBytes(field.values, count, wanted, column);
    column.bytes.reserve(1);
    return {field.before, column.IsDictionary() ? column.codes.data() : nullptr,
            column.offsets.data(), column.bytes.data()};
  }

  const StoredPatterns& patterns_;
  TextPart part_;
  Column& out_;
  Buffer<char> trimmed_;
  std::vector<StoredField> fields_;
  std::vector<Column> columns_;
  std::vector<Piece> pieces_;
};

}  // namespace

void DecodePatternsByGroup(ByteReader& in, uint32_t count, Wanted wanted, Column& out,
                           Buffer<uint16_t>& line_of) {
  const StoredPatterns patterns(in, count);
  const std::vector<StoredGroup>& groups = patterns.groups();
  const uint16_t* codes = patterns.codes().data();
  const uint32_t total = wanted.CountOf(count);

  Buffer<uint32_t> next_line(groups.size() + 1, 0);
  for (uint32_t i = 0; i < total; ++i) ++next_line[codes[wanted[i]] + 1];
  for (size_t code = 0; code < groups.size(); ++code) {
    CheckIntact(next_line[code + 1] <= groups[code].size, "Patterns are miscounted.");
    next_line[code + 1] += next_line[code];
  }
  Buffer<uint16_t> ranks(wanted.all() ? 0 : total);
  line_of.resize(total);
  Buffer<uint32_t> seen(groups.size(), 0);
  for (uint32_t i = 0, position = 0; i < total; ++i) {
    const uint16_t code = codes[wanted[i]];
    line_of[i] = next_line[code]++;
    if (wanted.all()) continue;
    for (; position < wanted[i]; ++position) ++seen[codes[position]];
    CheckIntact(seen[code] < groups[code].size, "Patterns are miscounted.");
    ranks[line_of[i]] = seen[code];
  }

  LineBuilder builder(patterns, wanted.part(), out);
  Buffer<uint16_t> entry_of_line(total);
  for (uint32_t code = 0, first = 0; code < groups.size(); first = next_line[code++]) {
    const uint32_t lines = next_line[code] - first;
    if (lines == 0) continue;
    const uint32_t entry = out.offsets.size() - 1;
    const bool are_same =
        builder.Add(groups[code], wanted.all() ? Wanted::All() : Wanted({&ranks[first], lines}));
    uint16_t* entries = &entry_of_line[first];
    for (uint32_t line = 0; line < lines; ++line) entries[line] = entry + (are_same ? 0 : line);
  }
  if (out.offsets.size() - 1 == total) return;
  for (uint16_t& line : line_of) line = entry_of_line[line];
}

void DecodePatterns(ByteReader& in, uint32_t count, Wanted wanted, Column& out) {
  Column lines;
  Buffer<uint16_t> line_of;
  DecodePatternsByGroup(in, count, wanted, lines, line_of);
  out.bytes.reserve(1);
  uint64_t size = 0;
  for (const uint16_t entry : line_of) size += lines.offsets[entry + 1] - lines.offsets[entry];
  in.CheckDecodedSize(size);
  out.bytes.resize(size);
  out.offsets.resize(line_of.size() + 1);
  uint32_t* offsets = out.offsets.data();
  char* bytes = out.bytes.data();
  uint32_t end = *offsets++ = 0;
  for (const uint16_t entry : line_of) {
    const std::string_view line = lines.BytesOfEntry(entry);
    CopyWithSlack(line.data(), line.size(), bytes + end);
    *offsets++ = end += line.size();
  }
}

}  // namespace columnar
