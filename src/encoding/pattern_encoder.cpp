#include <algorithm>
#include <string>

#include "base/cancel.h"
#include "encoding/column_encoding.h"
#include "encoding/compressed_frame.h"
#include "encoding/integers.h"
#include "encoding/pattern_finder.h"
#include "encoding/pattern_strings.h"
#include "encoding/plain_strings.h"
#include "encoding/string_dictionary.h"

namespace columnar {
namespace {

constexpr uint32_t kMinPatternStrings = 64;
constexpr size_t kMaxAveragePatternBytes = 2048;

// A field with less text than this cannot be compressed alone, so it joins the constant text.
constexpr size_t kMaxSharedWordBytes = 512;
constexpr size_t kMaxSharedHexBytes = 64;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool LooksBinary(std::string_view text) {
  const std::string_view sample = text.substr(0, 512);
  return std::ranges::count_if(sample, [](unsigned char c) { return c < '\t'; }) >= 4;
}

FieldForm FormOfText(std::string_view text) {
  if (std::ranges::all_of(text, IsDigit)) return FieldForm::kDigits;
  bool hex = true;
  for (const char c : text) {
    hex &= (static_cast<uint8_t>(c - '0') < 10) | (static_cast<uint8_t>((c | 0x20) - 'a') < 6) |
           (c == '-');
  }
  return hex ? FieldForm::kHex : FieldForm::kText;
}

// One field of each member of a group.
class FieldValues {
 public:
  FieldValues(const char* text, const StringGroup& group, uint32_t field)
      : text_(text),
        ranges_(&group.ranges[field]),
        stride_(group.fields),
        size_(group.members.size()) {}

  uint32_t size() const { return size_; }
  std::string_view operator[](uint32_t member) const {
    const TextRange range = ranges_[member * stride_];
    return {text_ + range.begin, range.end - range.begin};
  }

  bool IsConstant() const {
    const std::string_view first = (*this)[0];
    for (uint32_t i = 1; i < size_; ++i) {
      if (!EqualWithSlack((*this)[i], first)) return false;
    }
    return true;
  }

  // The letters that all values begin and end with, as in "eth0" and "15ms".
  std::pair<size_t, size_t> Affixes() const {
    const std::string_view first = (*this)[0];
    size_t prefix = first.size();
    while (prefix > 0 && IsDigit(first[prefix - 1])) --prefix;
    for (uint32_t i = 1; i < size_ && prefix > 0; ++i) {
      prefix = std::ranges::mismatch(first.substr(0, prefix), (*this)[i]).in1 - first.begin();
      while (prefix > 0 && IsDigit(first[prefix - 1])) --prefix;
    }
    size_t suffix = 0;
    while (suffix < first.size() - prefix && !IsDigit(first[first.size() - 1 - suffix])) ++suffix;
    for (uint32_t i = 1; i < size_ && suffix > 0; ++i) {
      const std::string_view rest = (*this)[i].substr(prefix);
      size_t same = 0;
      while (same < std::min(suffix, rest.size()) && rest.rbegin()[same] == first.rbegin()[same])
        ++same;
      suffix = same;
    }
    return {prefix, suffix};
  }

  void Gather(size_t prefix, size_t suffix, Column& out) const {
    out.Reset(ValueKind::kBytes);
    out.rows = size_;
    out.offsets.resize(size_ + 1);
    uint32_t* offsets = out.offsets.data();
    offsets[0] = 0;
    for (uint32_t i = 0; i < size_; ++i) {
      offsets[i + 1] = offsets[i] + (*this)[i].size() - prefix - suffix;
    }
    out.bytes.resize(offsets[size_]);
    char* bytes = out.bytes.data();
    for (uint32_t i = 0; i < size_; ++i) {
      CopyWithSlack((*this)[i].data() + prefix, offsets[i + 1] - offsets[i], bytes + offsets[i]);
    }
  }

 private:
  const char* text_;
  const TextRange* ranges_;
  size_t stride_;
  uint32_t size_;
};

class PatternEncoder {
 public:
  PatternEncoder(StringList values, const Encoder& parent)
      : values_(values), fields_(parent.ForPieces(field_bytes_)) {}

  bool Encode(const std::vector<StringGroup>& groups, Encoder& out) {
    Buffer<int64_t> codes(values_.size());
    for (size_t code = 0; code < groups.size(); ++code) {
      CheckForCancel();
      for (const uint16_t member : groups[code].members) codes[member] = static_cast<int64_t>(code);
      AddGroup(groups[code]);
    }
    if (shared_.rows > kMaxStreamValues) return false;
    out.Begin(Encoding::kPattern);
    out.Varint(groups.size());
    EncodeIntegers(codes, out);
    out.Varint(shared_.rows);
    EncodePlainStrings(StringList::EntriesOf(shared_), out);
    out.Bytes(ViewOf(groups_));
    out.NoteAll(fields_.used());
    return true;
  }

 private:
  void AddGroup(const StringGroup& group) {
    const char* text = values_.Joined().data();
    const std::string_view model = values_[group.members[0]];
    const uint32_t first_shared = shared_.rows;
    Buffer<char> body;
    // The model's text from here on has yet to be stored.
    const char* constant = model.data();
    for (uint32_t field = 0; field < group.fields; ++field) {
      const FieldValues values(text, group, field);
      if (values.IsConstant()) continue;
      const auto [prefix, suffix] = values.Affixes();
      shared_.AppendBytes({constant, values[0].data() + prefix});
      constant = values[0].data() + values[0].size() - suffix;
      values.Gather(prefix, suffix, column_);
      AddField(ByteWriter(body));
    }
    shared_.AppendBytes({constant, model.data() + model.size()});
    ByteWriter out(groups_);
    out.Varint(group.members.size());
    out.Varint(shared_.rows - first_shared);
    out.Sized(ViewOf(body));
  }

  void AddField(ByteWriter out) {
    field_bytes_.clear();
    FieldForm form = FormOfText(ViewOf(column_.bytes));
    const bool coded = form != FieldForm::kDigits && TryBuildDictionary(column_, 1, dictionary_);
    if (coded && dictionary_.bytes.size() <=
                     (form == FieldForm::kText ? kMaxSharedWordBytes : kMaxSharedHexBytes)) {
      form = FieldForm::kWords;
      fields_.Varint(dictionary_.entries());
      EncodeIntegers(dictionary_.codes, fields_);
      for (uint32_t i = 0; i < dictionary_.entries(); ++i) {
        shared_.AppendBytes(dictionary_.BytesOfEntry(i));
      }
    } else if (coded && dictionary_.bytes.size() + 2 * column_.rows < column_.bytes.size()) {
      EncodeBytes(dictionary_, fields_);
    } else {
      EncodeBytes(column_, fields_);
    }
    out.Byte(static_cast<uint8_t>(form));
    out.Sized(ViewOf(field_bytes_));
  }

  StringList values_;
  Column shared_;  // each group's constant text, and its fields' words, in the order of use
  Buffer<char> groups_;
  Buffer<char> field_bytes_;
  Encoder fields_;
  Column column_;
  Column dictionary_;
};

// Whether plain strings would be smaller by enough to make up for being slower to fetch from.
bool IsPlainSmaller(StringList values, size_t size, Compression compression) {
  constexpr size_t kSampleBytes = 16384;
  Buffer<char> trial;
  Encoder out(trial, compression);
  const std::string_view text = values.Joined();
  if (text.size() > 4 * kSampleBytes) {
    // A sample compresses less well than the whole, but seldom by a quarter.
    WriteFrame(text.substr(text.size() / 2, kSampleBytes), out);
    if (size * kSampleBytes < trial.size() * text.size() * 3 / 4) return false;
    trial.clear();
  }
  EncodePlainStrings(values, out);
  return trial.size() + trial.size() / 16 < size;
}

}  // namespace

bool TryEncodePatterns(StringList values, Encoder& out) {
  const std::string_view text = values.Joined();
  if (values.size() < kMinPatternStrings || text.size() < values.size() ||
      text.size() > values.size() * kMaxAveragePatternBytes || LooksBinary(text)) {
    return false;
  }
  const StringGroups found = FindStringGroups(values);
  if (found.unmatched_bytes > text.size() / 2) return false;
  Buffer<char> bytes;
  Encoder patterns(bytes, out.compression());
  if (!PatternEncoder(values, out).Encode(found.groups, patterns) ||
      IsPlainSmaller(values, bytes.size(), out.compression())) {
    return false;
  }
  out.Bytes(ViewOf(bytes));
  out.NoteAll(patterns.used());
  return true;
}

}  // namespace columnar
