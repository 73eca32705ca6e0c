#include "executor/compile/regex_program.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "executor/compile/calls.h"
#include "pg/memory.h"

// It has an assert of its own, and a type with the name of the SQL function chr.
#define chr regex_chr
#pragma push_macro("assert")
#undef assert
extern "C" {
#include <regex/regguts.h>
}
#pragma pop_macro("assert")
#undef chr

namespace columnar {
namespace {

std::optional<int> ParseRegexFlags(std::string_view letters) {
  int flags = REG_ADVANCED;
  for (const char letter : letters) {
    if (letter == 'i' || letter == 'c') {
      flags = letter == 'i' ? flags | REG_ICASE : flags & ~REG_ICASE;
    } else if (letter == 'n' || letter == 'm' || letter == 's') {
      flags = letter != 's' ? flags | REG_NEWLINE : flags & ~REG_NEWLINE;
    } else if (letter == 'x') {
      flags |= REG_EXPANDED;
    } else {
      return std::nullopt;
    }
  }
  return flags;
}

// Owns what pg_regcomp has made. That lies in the current memory context from PostgreSQL 16 on.
class CompiledRegex {
 public:
  CompiledRegex(std::string_view pattern, int flags, Oid collation) {
    std::vector<pg_wchar> wide(pattern.size() + 1);
    is_valid_ = pg::Call([&] {
      const int length =
          pg_mb2wchar_with_len(pattern.data(), wide.data(), static_cast<int>(pattern.size()));
      return pg_regcomp(&regex_, wide.data(), length, flags, collation) == REG_OKAY;
    });
  }
  CompiledRegex(const CompiledRegex&) = delete;
  CompiledRegex& operator=(const CompiledRegex&) = delete;
  ~CompiledRegex() {
    if (is_valid_) pg_regfree(&regex_);
  }

  // Null if the pattern is malformed.
  guts* insides() { return is_valid_ ? reinterpret_cast<guts*>(regex_.re_guts) : nullptr; }

 private:
  regex_t regex_{};
  bool is_valid_ = false;
};

// Colors depend only on the pattern, its flags and its collation, so any compilation will do.
CharacterTable WideColors(std::string_view pattern, int flags, Oid collation) {
  return CharacterTable([=, pattern = std::string(pattern)](std::string_view character) {
    const pg::ScratchContext scratch;
    return pg::Call([&] {
      const regex_t* regex = RE_compile_and_cache(
          cstring_to_text_with_len(pattern.data(), static_cast<int>(pattern.size())), flags,
          collation);
      std::array<pg_wchar, MAX_MULTIBYTE_CHAR_LEN + 1> wide{};
      pg_mb2wchar_with_len(character.data(), wide.data(), static_cast<int>(character.size()));
      pg_set_regex_collation(collation);
      return static_cast<uint32_t>(
          GETCOLOR(&reinterpret_cast<guts*>(regex->re_guts)->cmap, wide[0]));
    });
  });
}

regex::Palette CopyPalette(const guts& insides, TextEncoding encoding) {
  const colormap& map = insides.cmap;
  regex::Palette palette;
  palette.encoding = encoding;
  palette.start_of_text = insides.search.bos[1];
  palette.end_of_text = insides.search.eos[1];
  palette.colors.resize(map.max + 1);
  for (size_t color = 0; color <= map.max; ++color) {
    palette.colors[color].is_character = (map.cd[color].flags & (PSEUDO | FREECOL)) == 0;
  }
  palette.of_byte.fill(palette.colors.size());
  for (int byte = 0; byte < (encoding.is_utf8 ? 0x80 : 0x100); ++byte) {
    const int color = palette.of_byte[byte] = map.locolormap[byte];
    if (map.cd[color].nschrs == 1 && map.cd[color].nuchrs == 0) {
      palette.colors[color].only_byte = byte;
    }
  }
  return palette;
}

regex::Nfa CopyNfa(const cnfa& source) {
  static_assert(regex::kAnyCharacter == RAINBOW);
  regex::Nfa nfa;
  nfa.first = source.pre;
  nfa.last = source.post;
  nfa.states.resize(source.nstates);
  for (int state = 0; state < source.nstates; ++state) {
    nfa.states[state].is_idle = (source.stflags[state] & CNFA_NOPROGRESS) != 0;
    for (const carc* arc = source.states[state]; arc->co != COLORLESS; ++arc) {
      nfa.states[state].arcs.push_back({arc->co, static_cast<uint32_t>(arc->to)});
    }
  }
  return nfa;
}

bool HoldsCapture(const subre* first) {
  for (const subre* part = first; part != nullptr; part = part->sibling) {
    if ((part->flags & CAP) != 0) return true;
  }
  return false;
}

// Returns false if the part cannot be run here.
bool CopyPart(const subre& source, bool wants_captures, int depth, regex::Part& part) {
  using enum regex::Part::Kind;
  constexpr int kDeepest = 200;
  part.prefers_short = (source.flags & SHORTER) != 0;
  part.capture = source.capno;
  part.nfa = CopyNfa(source.cnfa);
  if (!wants_captures || !HoldsCapture(source.child)) return true;
  if (depth > kDeepest || (source.op == '*' && (source.min != 0 || source.max != 1))) return false;
  part.kind = source.op == '.' ? kSequence : source.op == '*' ? kOptional : kChoice;
  for (const subre* inner = source.child; inner != nullptr; inner = inner->sibling) {
    if (!CopyPart(*inner, true, depth + 1, part.parts.emplace_back())) return false;
  }
  return true;
}

}  // namespace

regex::FinderPtr MakeRegexFinder(const RegexSource& source) {
  const std::optional<TextEncoding> encoding = DatabaseTextEncoding();
  std::optional<int> flags = ParseRegexFlags(source.flags);
  if (!encoding || !flags || !ComparesBytes(source.collation)) return nullptr;
  if (!source.wants_captures) *flags |= REG_NOSUB;
  const pg::ScratchContext scratch;
  CompiledRegex compiled(source.pattern, *flags, source.collation);
  const guts* insides = compiled.insides();
  if (insides == nullptr || (insides->info & (REG_UBACKREF | REG_ULOOKAROUND)) != 0) return nullptr;
  regex::Program program;
  if (!CopyPart(*insides->tree, source.wants_captures, 0, program.whole)) return nullptr;
  program.search = CopyNfa(insides->search);
  program.captures = static_cast<int>(insides->nsub);
  program.palette = CopyPalette(*insides, *encoding);
  program.palette.wide = WideColors(source.pattern, *flags, source.collation);
  return std::make_unique<regex::Finder>(std::move(program));
}

}  // namespace columnar
