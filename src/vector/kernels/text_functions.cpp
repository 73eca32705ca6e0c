#include "vector/kernels/text_functions.h"

#include <algorithm>

#include "base/byte_writer.h"
#include "base/cancel.h"

namespace columnar::text_functions {
namespace {

// FindText, for a loop over the occurrences in what may be a long text.
class Occurrences {
 public:
  Occurrences(Text text, Text needle) : text_(text), needle_(needle) {}

  size_t From(size_t at) {
    if (++found_ % 65536 == 0) CheckForCancel();
    return needle_.empty() ? kNowhere : FindText(text_, at, needle_);
  }

 private:
  Text text_;
  Text needle_;
  size_t found_ = 0;
};

}  // namespace

std::optional<Text> SplitPart(Text text, Text separator, int64_t field) {
  if (field == 0) return std::nullopt;
  Occurrences separators(text, separator);
  if (field < 0) {
    field += 2;
    for (size_t at = separators.From(0); at != kNowhere;
         at = separators.From(at + separator.size())) {
      ++field;
    }
    if (field <= 0) return Text();
  }
  size_t begin = 0;
  for (; field > 1; --field) {
    begin = separators.From(begin);
    if (begin == kNowhere) return Text();
    begin += separator.size();
  }
  return text.substr(begin, separators.From(begin) - begin);
}

std::optional<Text> Concatenate::operator()(Text left, Text right) {
  if (left.size() + right.size() > kLongestResult) return std::nullopt;
  result.clear();
  result.append(left.data(), left.size());
  result.append(right.data(), right.size());
  return ViewOf(result);
}

std::optional<Text> Replace::operator()(Text text, Text from, Text to) {
  Occurrences occurrences(text, from);
  size_t at = occurrences.From(0);
  if (at == kNowhere) return text;
  result.clear();
  size_t copied = 0;
  for (; at != kNowhere; at = occurrences.From(copied)) {
    if (result.size() + text.size() + to.size() > kLongestResult) return std::nullopt;
    result.append(text.data() + copied, at - copied);
    result.append(to.data(), to.size());
    copied = at + from.size();
  }
  result.append(text.data() + copied, text.size() - copied);
  return ViewOf(result);
}

int64_t Position::operator()(Text text, Text needle) const {
  const size_t at = needle.empty() ? 0 : FindText(text, 0, needle);
  return at == kNowhere ? 0 : static_cast<int64_t>(encoding.Count(text.substr(0, at))) + 1;
}

std::optional<Text> Substring::operator()(Text text, int64_t start, int64_t length) const {
  if (length < 0) return std::nullopt;
  text = SubstringToEnd{encoding}(text, start);
  const int64_t kept = std::max<int64_t>(0, length + std::min<int64_t>(start - 1, 0));
  return text.substr(0, encoding.Forward(text, 0, kept));
}

Text Left::operator()(Text text, int64_t count) const {
  return text.substr(
      0, count < 0 ? encoding.Back(text, text.size(), -count) : encoding.Forward(text, 0, count));
}

std::optional<Text> Right::operator()(Text text, int64_t count) const {
  if (count == INT32_MIN) return std::nullopt;
  return text.substr(count < 0 ? encoding.Forward(text, 0, -count)
                               : encoding.Back(text, text.size(), count));
}

std::optional<Text> Trimmed(TextEncoding encoding, Text text, Text characters, bool start,
                            bool end) {
  constexpr size_t kMostCharacters = 128;
  if (characters.size() > kMostCharacters ||
      std::ranges::any_of(characters, [&](char byte) { return encoding.IsFollower(byte); })) {
    return std::nullopt;
  }
  if (start) text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  return end ? text.substr(0, text.find_last_not_of(characters) + 1) : text;
}

}  // namespace columnar::text_functions
