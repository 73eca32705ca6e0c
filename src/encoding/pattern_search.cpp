#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "encoding/column_encoding.h"
#include "encoding/stored_patterns.h"

namespace columnar {
namespace {

// Follows a needle through a group's text and fields, for all its lines at once.
class NeedleTracker {
 public:
  // Bit i is set if some line may have just shown the needle's first i + 1 bytes.
  using Progress = uint64_t;

  // A part of the needle is enough to rule lines out.
  explicit NeedleTracker(Needle needle) {
    constexpr size_t kLongest = 63;
    text_ = needle.text.substr(0, kLongest);
    whole_ = Progress{1} << (text_.size() - 1);
    for (size_t i = 0; i < text_.size(); ++i) {
      const auto byte = static_cast<uint8_t>(text_[i]);
      places_[byte] |= Progress{1} << i;
      const bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
      if (needle.in_any_case && is_letter) places_[byte ^ 0x20] |= Progress{1} << i;
    }
    unsure_bit_ = needle.in_any_case ? 0x80 : 0;
  }

  bool MayHold(const StoredPatterns& patterns, const StoredGroup& group) {
    const std::string_view ending = patterns.ReadFields(group, fields_);
    seen_ = bits_ = 0;
    Progress progress = 0;
    for (const StoredField& field : fields_) {
      progress = ThroughField(patterns, field, group.size, Through(field.before, progress));
      if (is_found()) return true;
    }
    Through(ending, progress);
    return is_found();
  }

 private:
  bool is_found() const { return (seen_ & whole_) != 0 || (bits_ & unsure_bit_) != 0; }

  Progress Through(std::string_view text, Progress progress) {
    Progress seen = 0;
    uint8_t bits = 0;
    for (const char byte : text) {
      seen |= progress = (progress * 2 + 1) & places_[static_cast<uint8_t>(byte)];
      bits |= byte;
    }
    seen_ |= seen;
    bits_ |= bits;
    return progress;
  }

  // Through any string of these characters.
  Progress ThroughAny(std::string_view alphabet, Progress progress) const {
    Progress places = 0;
    for (const char byte : alphabet) places |= places_[static_cast<uint8_t>(byte)];
    for (Progress before = ~progress; before != progress;) {
      before = progress;
      progress |= (progress * 2 + 1) & places;
    }
    return progress;
  }

  Progress ThroughEach(StringList values, Progress progress) {
    Progress after = 0;
    for (uint32_t i = 0; i < values.size() && !is_found(); ++i)
      after |= Through(values[i], progress);
    return after;
  }

  Progress ThroughField(const StoredPatterns& patterns, StoredField field, uint32_t count,
                        Progress progress) {
    if (is_found()) return progress;
    if (field.form == FieldForm::kWords) return ThroughEach(patterns.WordsOf(field), progress);
    const bool has_alphabet = field.form != FieldForm::kText;
    const Progress at_most = has_alphabet ? ThroughAny(AlphabetOf(field.form), progress) : whole_;
    if ((at_most & whole_) == 0) return at_most;
    DecodeBytes(field.values, count, Wanted::All(), values_);
    // An id is mostly sought among ids, where one search of them all is much quicker.
    if (has_alphabet && progress == 0 && unsure_bit_ == 0 &&
        memmem(values_.bytes.data(), values_.bytes.size(), text_.data(), text_.size()) == nullptr) {
      return at_most & ~whole_;
    }
    return ThroughEach(StringList::EntriesOf(values_), progress);
  }

  std::array<Progress, 256> places_{};  // of each byte in the needle
  std::string_view text_;
  Progress whole_ = 0;
  uint8_t unsure_bit_ = 0;
  Progress seen_ = 0;
  uint8_t bits_ = 0;  // of all the bytes seen
  std::vector<StoredField> fields_;
  Column values_;
};

}  // namespace

void SearchPatterns(ByteReader& in, uint32_t count, Needle needle, Buffer<uint16_t>& positions) {
  const StoredPatterns patterns(in, count);
  Buffer<uint8_t> may_match(patterns.groups().size(), 1);
  if (!needle.text.empty()) {
    NeedleTracker tracker(needle);
    for (size_t group = 0; group < may_match.size(); ++group) {
      may_match[group] = tracker.MayHold(patterns, patterns.groups()[group]) ? 1 : 0;
    }
  }
  positions.resize(count);
  uint16_t* out = positions.data();
  const uint16_t* codes = patterns.codes().data();
  const uint8_t* matches = may_match.data();
  for (uint32_t position = 0; position < count; ++position) {
    *out = position;
    out += matches[codes[position]];
  }
  positions.resize(out - positions.data());
}

}  // namespace columnar
