#include "encoding/pattern_finder.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "encoding/simd_kernels.h"
#include "encoding/string_interner.h"

namespace columnar {
namespace {

constexpr size_t kMaxPatternFields = 128;

// A field has headers to repay. The lines of a small exact group do better in a large loose one.
constexpr uint32_t kMinExactGroup = 128;
constexpr uint32_t kMinLooseGroup = 16;

// A bit for each character, with a word of zeros on either side.
class CharacterBits {
 public:
  // How many bits of a window are sure to be valid.
  static constexpr size_t kWindow = 56;

  explicit CharacterBits(size_t size) : words_(size / 64 + 3, 0) {}
  uint64_t* data() { return words_.data() + 1; }

  uint64_t From(size_t at) const { return LoadUnaligned<uint64_t>(bytes() + 8 + at / 8) >> at % 8; }
  // The first position from `at` with that value, or `end`.
  size_t Next(bool value, size_t at, size_t end) const {
    for (; at < end; at += kWindow) {
      const size_t skipped = std::countr_zero(value ? From(at) : ~From(at));
      if (skipped < kWindow) return std::min(at + skipped, end);
    }
    return end;
  }
  // Where the run of ones that ends at `at` begins, but not before `begin`.
  size_t StartOfRun(size_t at, size_t begin) const {
    size_t ones = kWindow;
    while (ones == kWindow && at > begin) {
      const uint64_t before = LoadUnaligned<uint64_t>(bytes() + 1 + at / 8) << (8 - at % 8);
      ones = std::min<size_t>(std::countl_one(before), kWindow);
      at -= std::min(ones, at - begin);
    }
    return at;
  }

 private:
  const char* bytes() const { return reinterpret_cast<const char*>(words_.data()); }

  Buffer<uint64_t> words_;
};

class GroupFinder {
 public:
  explicit GroupFinder(StringList values)
      : values_(values), text_(values.Joined()), words_(text_.size()), digits_(text_.size()) {
    ClassifyCharacters(text_.data(), text_.size(), words_.data(), digits_.data());
  }

  StringGroups Run() {
    Buffer<uint16_t> rest(values_.size());
    std::iota(rest.begin(), rest.end(), 0);
    rest = Group(rest, /*all_words=*/false, kMinExactGroup);
    rest = Group(rest, /*all_words=*/true, kMinLooseGroup);
    if (rest.empty()) return std::move(result_);
    StringGroup& unmatched = result_.groups.emplace_back();
    unmatched.fields = 1;
    for (const uint16_t member : rest) {
      unmatched.ranges.push_back(RangeOf(member));
      result_.unmatched_bytes += values_[member].size();
    }
    unmatched.members = std::move(rest);
    return std::move(result_);
  }

 private:
  TextRange RangeOf(uint32_t index) const {
    const auto begin = static_cast<uint32_t>(values_[index].data() - text_.data());
    return {begin, static_cast<uint32_t>(begin + values_[index].size())};
  }

  bool IsUuidAt(size_t at, size_t end) const {
    constexpr uint64_t kUuidWords = 0xFFF7BDEFF;
    if (end - at < 36) return false;
    const uint64_t checked = (uint64_t{1} << (end - at == 36 ? 36 : 37)) - 1;
    return (words_.From(at) & checked) == kUuidWords && text_[at + 8] == '-' &&
           text_[at + 13] == '-' && text_[at + 18] == '-' && text_[at + 23] == '-';
  }

  // Writes the string with a digit in place of each field, which is unambiguous because no other
  // digit remains. Returns the end of that, and adds the fields to `ranges`.
  char* Outline(TextRange line, bool all_words, char* out, Buffer<TextRange>& ranges) const {
    const size_t first = ranges.size();
    ranges.resize(first + kMaxPatternFields);
    TextRange* range = &ranges[first];
    size_t at = line.begin;
    while (true) {
      size_t begin = (all_words ? words_ : digits_).Next(true, at, line.end);
      if (begin == line.end) break;
      if (range == ranges.end()) {
        ranges.resize(first);
        return nullptr;
      }
      size_t end = words_.Next(false, begin, line.end);
      char mark = all_words && digits_.Next(true, begin, end) == end ? '2' : '0';
      begin = words_.StartOfRun(begin, at);
      if (end - begin == 8 && IsUuidAt(begin, line.end)) {
        end = begin + 36;
        mark = '1';
      }
      CopyWithSlack(&text_[at], begin - at, out);
      out += begin - at;
      *out++ = mark;
      *range++ = {static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
      at = end;
    }
    ranges.resize(range - ranges.data());
    CopyWithSlack(text_.data() + at, line.end - at, out);
    return out + (line.end - at);
  }

  // Adds the groups of at least `min_size` among `candidates`, and returns the others.
  Buffer<uint16_t> Group(std::span<const uint16_t> candidates, bool all_words, uint32_t min_size) {
    constexpr uint32_t kNone = UINT32_MAX;
    Buffer<char> outlines(text_.size());
    char* next = outlines.data();
    StringInterner distinct;
    Buffer<uint32_t> sizes;
    Buffer<uint32_t> outline_of(candidates.size(), kNone);
    Buffer<uint32_t> first_range(candidates.size() + 1);
    Buffer<TextRange> ranges;
    first_range[0] = 0;
    for (size_t i = 0; i < candidates.size(); ++i) {
      char* end = Outline(RangeOf(candidates[i]), all_words, next, ranges);
      first_range[i + 1] = ranges.size();
      if (end == nullptr) continue;
      outline_of[i] = distinct.Intern({next, end});
      if (outline_of[i] == sizes.size()) {
        sizes.push_back(0);
        next = end;
      }
      ++sizes[outline_of[i]];
    }

    Buffer<uint16_t> rest;
    Buffer<uint32_t> group_of(sizes.size(), kNone);
    for (size_t i = 0; i < candidates.size(); ++i) {
      const uint32_t outline = outline_of[i];
      if (outline == kNone || sizes[outline] < min_size) {
        rest.push_back(candidates[i]);
        continue;
      }
      if (group_of[outline] == kNone) {
        group_of[outline] = result_.groups.size();
        StringGroup& group = result_.groups.emplace_back();
        group.fields = first_range[i + 1] - first_range[i];
        group.members.reserve(sizes[outline]);
        group.ranges.reserve(sizes[outline] * group.fields);
      }
      StringGroup& group = result_.groups[group_of[outline]];
      group.members.push_back(candidates[i]);
      group.ranges.append(&ranges[first_range[i]], group.fields);
    }
    return rest;
  }

  StringList values_;
  std::string_view text_;
  CharacterBits words_;
  CharacterBits digits_;
  StringGroups result_;
};

}  // namespace

StringGroups FindStringGroups(StringList values) { return GroupFinder(values).Run(); }

}  // namespace columnar
