#include <algorithm>
#include <cstring>
#include <vector>

#include "encoding/column_encoding.h"
#include "encoding/integers.h"
#include "encoding/pattern_finder.h"
#include "encoding/pattern_strings.h"

namespace columnar {
namespace {

struct StoredField {
  std::string_view before;  // constant text
  FieldForm form;
  ByteReader values;
  uint32_t first_word = 0;  // of the shared strings, for kWords
  uint32_t words = 0;
};

struct StoredGroup {
  uint32_t size;
  uint32_t first_shared;
  uint32_t end_shared;
  ByteReader fields;
};

// The parts of a stream that all groups need.
class StoredPatterns {
 public:
  StoredPatterns(ByteReader& in, uint32_t count) {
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

  const Buffer<uint16_t>& codes() const { return codes_; }
  const std::vector<StoredGroup>& groups() const { return groups_; }
  const Column& shared() const { return shared_; }

  // Returns the constant text after the last field.
  std::string_view ReadFields(const StoredGroup& group, std::vector<StoredField>& out) const {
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

 private:
  Buffer<uint16_t> codes_;
  Column shared_;
  std::vector<StoredGroup> groups_;
};

// Builds the strings of one group after another.
class LineBuilder {
 public:
  LineBuilder(const StoredPatterns& patterns, Column& out) : patterns_(patterns), out_(out) {
    out_.offsets.assign(1, 0);
    out_.bytes.clear();
  }

  void Add(const StoredGroup& group, Wanted wanted) {
    const std::string_view ending = patterns_.ReadFields(group, fields_);
    const uint32_t count = wanted.CountOf(group.size);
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
    uint32_t* ends = out_.offsets.end() - count;
    char* const bytes = out_.bytes.data();
    char* next = bytes + start;
    const std::span<const Piece> pieces = pieces_;
    for (uint32_t line = 0; line < count; ++line) {
      for (const Piece& piece : pieces) next = Put(piece[line], Put(piece.before, next));
      next = Put(ending, next);
      ends[line] = next - bytes;
    }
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
    CopyWithSlack(text.data(), text.size(), out);
    return out + text.size();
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
  Column& out_;
  std::vector<StoredField> fields_;
  std::vector<Column> columns_;
  std::vector<Piece> pieces_;
};

std::string_view LongestWordOf(std::string_view text) {
  std::string_view longest;
  for (auto at = text.begin(); at != text.end();) {
    const auto begin = std::find_if(at, text.end(), IsWordCharacter);
    at = std::find_if_not(begin, text.end(), IsWordCharacter);
    if (at - begin > std::ssize(longest)) longest = {begin, at};
  }
  return longest;
}

bool Contains(std::string_view text, std::string_view word) {
  return !text.empty() && memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
}

// Whether `word` can begin in the constant text before a field, or end in that after it.
bool MayStraddle(std::string_view before, std::string_view after, std::string_view word) {
  for (size_t part = 1; part < word.size(); ++part) {
    if (before.ends_with(word.substr(0, part)) || after.starts_with(word.substr(part))) return true;
  }
  return false;
}

bool FieldMayContain(const StoredPatterns& patterns, StoredField field, uint32_t count,
                     std::string_view word) {
  if (field.form == FieldForm::kWords) {
    const Column& shared = patterns.shared();
    const std::span offsets(&shared.offsets[field.first_word], field.words + 1);
    return Contains(StringList(offsets, shared.bytes.data()).Joined(), word);
  }
  if (field.form != FieldForm::kText) {
    const char* alphabet = field.form == FieldForm::kHex ? "0123456789abcdefABCDEF" : "0123456789";
    if (word.find_first_not_of(alphabet) != std::string_view::npos) return false;
  }
  Column values;
  DecodeBytes(field.values, count, Wanted::All(), values);
  return Contains(ViewOf(values.bytes), word);
}

}  // namespace

void DecodePatterns(ByteReader& in, uint32_t count, Wanted wanted, Column& out) {
  const StoredPatterns patterns(in, count);
  const std::vector<StoredGroup>& groups = patterns.groups();
  const uint16_t* codes = patterns.codes().data();
  const uint32_t total = wanted.CountOf(count);

  // The lines are built group by group, and then put in order.
  Buffer<uint32_t> next_line(groups.size() + 1, 0);
  for (uint32_t i = 0; i < total; ++i) ++next_line[codes[wanted[i]] + 1];
  for (size_t code = 0; code < groups.size(); ++code) {
    CheckIntact(next_line[code + 1] <= groups[code].size, "Patterns are miscounted.");
    next_line[code + 1] += next_line[code];
  }
  Buffer<uint16_t> ranks(wanted.all() ? 0 : total);
  Buffer<uint16_t> line_of(total);
  Buffer<uint32_t> seen(groups.size(), 0);
  for (uint32_t i = 0, position = 0; i < total; ++i) {
    const uint16_t code = codes[wanted[i]];
    line_of[i] = next_line[code]++;
    if (wanted.all()) continue;
    for (; position < wanted[i]; ++position) ++seen[codes[position]];
    CheckIntact(seen[code] < groups[code].size, "Patterns are miscounted.");
    ranks[line_of[i]] = seen[code];
  }

  Column lines;
  LineBuilder builder(patterns, lines);
  for (uint32_t code = 0, first = 0; code < groups.size(); first = next_line[code++]) {
    if (next_line[code] == first) continue;
    builder.Add(groups[code],
                wanted.all() ? Wanted::All() : Wanted({&ranks[first], next_line[code] - first}));
  }

  out.bytes.reserve(1);
  out.bytes.resize(lines.bytes.size());
  out.offsets.resize(total + 1);
  uint32_t* offsets = out.offsets.data();
  offsets[0] = 0;
  for (uint32_t i = 0; i < total; ++i) {
    const std::string_view line = lines.BytesOfEntry(line_of[i]);
    CopyWithSlack(line.data(), line.size(), &out.bytes[offsets[i]]);
    offsets[i + 1] = offsets[i] + line.size();
  }
}

void SearchPatterns(ByteReader& in, uint32_t count, std::string_view needle,
                    Buffer<uint16_t>& positions) {
  const StoredPatterns patterns(in, count);
  // A part of the needle is enough to rule lines out, and a word seldom crosses a field's edge.
  constexpr size_t kMaxSearchedBytes = 64;
  const std::string_view word = LongestWordOf(needle).substr(0, kMaxSearchedBytes);
  Buffer<uint8_t> may_match;
  std::vector<StoredField> fields;
  for (const StoredGroup& group : patterns.groups()) {
    const std::string_view ending = patterns.ReadFields(group, fields);
    bool possible = word.empty() || Contains(ending, word);
    for (size_t i = 0; i < fields.size() && !possible; ++i) {
      const std::string_view after = i + 1 < fields.size() ? fields[i + 1].before : ending;
      possible = Contains(fields[i].before, word) || MayStraddle(fields[i].before, after, word) ||
                 FieldMayContain(patterns, fields[i], group.size, word);
    }
    may_match.push_back(possible ? 1 : 0);
  }
  positions.resize(count);
  size_t found = 0;
  for (uint32_t position = 0; position < count; ++position) {
    positions[found] = position;
    found += may_match[patterns.codes()[position]];
  }
  positions.resize(found);
}

}  // namespace columnar
