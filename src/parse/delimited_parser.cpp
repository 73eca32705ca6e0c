#include "parse/delimited_parser.h"

#include <bit>

#include "parse/byte_marks.h"
#include "parse/number_text.h"

namespace columnar {
namespace {

// A character that is cut off by the end of the input may yet turn out valid.
constexpr size_t kMaxCharacterBytes = 4;

// Calls `visit` with the place of each mark from `begin` up to `end`.
template <typename Visit>
void ForEachMark(const Buffer<uint64_t>& marks, size_t begin, size_t end, Visit&& visit) {
  uint64_t wanted = ~uint64_t{0} << begin % 64;
  for (size_t word = begin / 64; word * 64 < end; ++word, wanted = ~uint64_t{0}) {
    if (end - word * 64 < 64) wanted &= (uint64_t{1} << end % 64) - 1;
    for (uint64_t bits = marks[word] & wanted; bits != 0; bits &= bits - 1) {
      visit(word * 64 + std::countr_zero(bits));
    }
  }
}

inline bool HasMark(const Buffer<uint64_t>& marks, size_t begin, size_t end) {
  if (begin == end) return false;
  const size_t last = (end - 1) / 64;
  size_t word = begin / 64;
  uint64_t bits = marks[word] & ~uint64_t{0} << begin % 64;
  while (word < last) {
    if (bits != 0) return true;
    bits = marks[++word];
  }
  return bits << (63 - (end - 1) % 64) != 0;
}

void ClearMark(Buffer<uint64_t>& marks, size_t at) { marks[at / 64] &= ~(uint64_t{1} << at % 64); }

// Bit i tells whether an odd number of the bits up to i are set.
uint64_t RunningParity(uint64_t bits) {
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Reads what follows a backslash.
char ReadBackslashEscape(const char*& at, const char* end) {
  const auto digit_in = [&](int base) {
    const int digit = at < end ? HexDigitValue(*at) : -1;
    return digit < base ? digit : -1;
  };
  const auto read_number = [&](int base, int most_digits) {
    int value = 0;
    for (; most_digits > 0 && digit_in(base) >= 0; --most_digits, ++at) {
      value = value * base + digit_in(base);
    }
    return static_cast<char>(value);
  };
  if (digit_in(8) >= 0) return read_number(8, 3);
  const char letter = *at++;
  if (letter == 'x' && digit_in(16) >= 0) return read_number(16, 2);
  const size_t found = std::string_view("bfnrtv").find(letter);
  return found == std::string_view::npos ? letter : "\b\f\n\r\t\v"[found];
}

}  // namespace

size_t DelimitedParser::RowEndFrom(std::string_view input, size_t least) const {
  // Whether a quote is escaped cannot be told by counting.
  if (is_csv() && format().escape != format().quote) return input.size();
  size_t quotes = 0;
  for (size_t counted = 0, end = least - 1; (end = input.find('\n', end)) != input.npos;) {
    ++end;
    if (is_csv()) quotes += CountByte(input.substr(counted, end - counted), format().quote);
    if (quotes % 2 == 0) return end;
    counted = end;
  }
  return input.size();
}

size_t DelimitedParser::UnmarkEscaped(std::string_view input) {
  size_t usual = input.size();
  size_t escaped = SIZE_MAX;
  ForEachMark(special_marks_, 0, input.size(), [&](size_t at) {
    if (at == escaped || at + 1 == input.size()) return;
    escaped = at + 1;
    ClearMark(separator_marks_, escaped);
    if (input[escaped] == '.' || input[escaped] == '\n' || input[escaped] == '\r') {
      usual = std::min(usual, at);
    }
  });
  return usual;
}

void DelimitedParser::UnmarkQuoted(std::string_view input) {
  const char quote = format().quote;
  uint64_t was_inside = 0;
  size_t escaped = SIZE_MAX;
  uint64_t quoted_line_ends = 0;
  for (size_t word = 0; word < special_marks_.size(); ++word) {
    uint64_t quotes = special_marks_[word];
    if (format().escape != quote) {
      quotes = 0;
      bool is_inside = was_inside != 0;
      ForEachMark(special_marks_, word * 64, word * 64 + 64, [&](size_t at) {
        if (at == escaped) return;
        if (input[at] == quote) {
          quotes |= uint64_t{1} << at % 64;
          is_inside = !is_inside;
        } else if (is_inside) {
          escaped = at + 1;
        }
      });
    }
    const uint64_t inside = RunningParity(quotes) ^ was_inside;
    was_inside = 0 - (inside >> 63);
    quoted_line_ends |= line_end_marks_[word] & inside;
    separator_marks_[word] &= ~inside;
  }
  has_quoted_line_ends_ = quoted_line_ends != 0;
}

inline bool DelimitedParser::IsUsualRow(std::string_view input, size_t start,
                                        const uint32_t* separators) const {
  const size_t last = format().fields.size() - 1;
  const char delimiter = format().delimiter;
  bool is_usual = input[start] != '\\' || input[start + 1] != '.';
  for (size_t i = 0; i < last; ++i) is_usual &= input[separators[i]] == delimiter;
  if (!format().has_crlf) return is_usual && input[separators[last]] == '\n';
  return is_usual && input[separators[last]] == '\r' && input[separators[last] + 1] == '\n';
}

void DelimitedParser::Split(std::string_view input, bool is_first, uint32_t max_rows,
                            ParsedRows& out) {
  const size_t valid = ValidTextBytes(input, format().allows_utf8);
  out.has_unusual_rest = input.size() - valid >= kMaxCharacterBytes;
  input = input.substr(0, valid);
  MarkBytes(input, {format().delimiter, '\n', '\r'}, separator_marks_);
  if (is_csv()) {
    MarkBytes(input, {format().quote, format().quote, format().escape}, special_marks_);
    MarkBytes(input, {'\n', '\n', '\r'}, line_end_marks_);
    UnmarkQuoted(input);
  } else {
    MarkBytes(input, {'\\', '\\', '\\'}, special_marks_);
    input = input.substr(0, UnmarkEscaped(input));
    out.has_unusual_rest |= input.size() < valid;
  }
  separators_.assign(1, UINT32_MAX);
  ForEachMark(separator_marks_, 0, input.size(), [&](size_t at) { separators_.push_back(at); });

  const size_t stride = SeparatorsInRow();
  uint32_t lines = 0;
  for (size_t next = 1; next + stride <= separators_.size() && out.rows() < max_rows;
       next += stride) {
    if (!IsUsualRow(input, out.bytes(), &separators_[next])) {
      out.has_unusual_rest = true;
      break;
    }
    out.ends.push_back(separators_[next + stride - 1] + 1);
    out.lines.push_back(++lines);
  }
  if (!has_quoted_line_ends_) return;

  // COPY counts quoted line feeds too, but carriage returns until it knows that lines end in LF.
  lines = 0;
  for (uint32_t row = 0, start = 0; row < out.rows(); start = out.ends[row++]) {
    const std::string_view line =
        input.substr(start, out.ends[row] - start - (format().has_crlf ? 2 : 1));
    lines += 1 + CountByte(line, format().has_crlf || (is_first && row == 0) ? '\r' : '\n');
    out.lines[row] = lines;
  }
}

std::optional<std::string_view> DelimitedParser::Unescape(std::string_view raw) {
  plain_.resize(raw.size());
  char* out = plain_.data();
  bool needs_check = false;
  const char* const end = raw.data() + raw.size();
  for (const char* at = raw.data(); at < end;) {
    const auto* backslash = static_cast<const char*>(std::memchr(at, '\\', end - at));
    out = std::copy(at, backslash != nullptr ? backslash : end, out);
    if (backslash == nullptr) break;
    at = backslash + 1;
    *out = ReadBackslashEscape(at, end);
    needs_check |= static_cast<signed char>(*out++) <= 0;
  }
  const std::string_view plain(plain_.data(), out);
  if (needs_check && ValidTextBytes(plain, format().allows_utf8) < plain.size()) {
    return std::nullopt;
  }
  return plain;
}

std::string_view DelimitedParser::Unquote(std::string_view input, size_t begin, size_t end) {
  const char quote = format().quote;
  const char escape = format().escape;
  plain_.resize(end - begin);
  char* out = plain_.data();
  size_t copied = begin;
  size_t escaped = SIZE_MAX;
  bool is_inside = false;
  ForEachMark(special_marks_, begin, end, [&](size_t at) {
    if (at == escaped) return;
    if (is_inside && input[at] == escape && at + 1 < end &&
        (input[at + 1] == quote || input[at + 1] == escape)) {
      escaped = at + 1;
    } else if (input[at] == quote) {
      is_inside = !is_inside;
    } else {
      return;
    }
    CopyWithSlack(&input[copied], at - copied, out);
    out += at - copied;
    copied = at + 1;
  });
  CopyWithSlack(input.data() + copied, end - copied, out);
  return {plain_.data(), out + (end - copied)};
}

uint32_t DelimitedParser::ParseField(std::string_view input, uint32_t field, uint32_t rows,
                                     ParsedField& out) {
  const FieldSpec& spec = format().fields[field];
  const std::string_view null_text = format().null_text;
  const size_t stride = SeparatorsInRow();
  const bool caches = spec.type == FieldType::kJsonb && !spec.force_null;
  for (uint32_t row = 0; row < rows; ++row) {
    const uint32_t begin = separators_[row * stride + field] + 1;
    const uint32_t end = separators_[row * stride + field + 1];
    const std::string_view raw(input.data() + begin, end - begin);
    // The text for NULL has no quote in it, so a quoted field never equals it.
    bool is_null = raw == null_text && !spec.force_not_null;
    std::string_view text = raw;
    if (!is_null && caches) {
      if (const std::string* document = documents_.Find(raw)) {
        out.values.AppendBytes(*document);
        continue;
      }
    }
    if (!is_null && HasMark(special_marks_, begin, end)) {
      const auto plain = is_csv() ? Unquote(input, begin, end) : Unescape(raw);
      if (!plain) return row;
      text = *plain;
      is_null = spec.force_null && text == null_text && raw != null_text;
    }
    if (is_null) {
      AppendNull(spec, out);
    } else if (!values_.AppendText(spec, text, out.values)) {
      Leave(text, out);
    } else if (caches) {
      documents_.Offer(raw, out.values.BytesOfEntry(row));
    }
  }
  return rows;
}

}  // namespace columnar
