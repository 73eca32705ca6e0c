#include "vector/kernels/regex/required_literal.h"

#include <algorithm>
#include <cctype>

namespace columnar {
namespace {

constexpr size_t kNotUnderstood = std::string_view::npos;

bool IsAsciiByte(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

// The place after a bracket expression that opens at `at`.
size_t SkipBrackets(std::string_view pattern, size_t at) {
  at += pattern.substr(at).starts_with("[^") ? 2 : 1;
  // The first member may be a closing bracket.
  const size_t end = pattern.find(']', at + 1);
  if (end == std::string_view::npos) return kNotUnderstood;
  const bool is_plain = pattern.substr(at, end - at).find_first_of("[\\") == std::string_view::npos;
  return is_plain ? end + 1 : kNotUnderstood;
}

}  // namespace

std::vector<std::string> RequiredLiterals(std::string_view pattern) {
  // These change what the rest means.
  if (pattern.starts_with("***") || pattern.find("(?") != std::string_view::npos) return {};
  std::vector<std::string> literals(1);  // the longest of each alternative
  std::string run;
  const auto end_run = [&] {
    if (run.size() > literals.back().size()) literals.back() = run;
    run.clear();
  };
  int depth = 0;
  for (size_t at = 0; at < pattern.size();) {
    char byte = pattern[at++];
    bool is_literal =
        IsAsciiByte(byte) && std::string_view("^$.[]()|*+?{}").find(byte) == kNotUnderstood;
    if (byte == '\\') {
      if (at == pattern.size()) return {};
      byte = pattern[at++];
      is_literal = IsAsciiByte(byte) && std::isalnum(byte) == 0;
      // Other escapes take the characters that follow as arguments.
      if (!is_literal && std::string_view("dDsSwWmMyYAZ").find(byte) == kNotUnderstood) return {};
    } else if (byte == '*' || byte == '?' || byte == '{') {
      if (!run.empty()) run.pop_back();
      if (byte == '{') {
        at = pattern.find_first_not_of("0123456789,", at);
        if (at == kNotUnderstood || pattern[at++] != '}') return {};
      }
    } else if (byte == '[') {
      at = SkipBrackets(pattern, at - 1);
      if (at == kNotUnderstood) return {};
    } else if (byte == '|' && depth == 0) {
      end_run();
      literals.emplace_back();
    } else {
      depth += int{byte == '('} - int{byte == ')'};
    }
    if (is_literal && depth == 0) {
      run += byte;
    } else {
      end_run();
    }
  }
  end_run();
  if (std::ranges::count(literals, "") > 0) return {};
  return literals;
}

}  // namespace columnar
