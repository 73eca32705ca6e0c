#pragma once

// A regular expression as PostgreSQL has compiled it (see its src/backend/regex/README). Running
// its own automata in its own order is what makes the matches and captures the same.

#include <array>
#include <cstdint>
#include <vector>

#include "vector/kernels/character_table.h"
#include "vector/kernels/text_encoding.h"

namespace columnar::regex {

// Characters that the expression does not tell apart have one color.
using Color = int32_t;
inline constexpr Color kAnyCharacter = -2;

struct Palette {
  struct Entry {
    bool is_character = true;  // and not the start or the end of the text
    int16_t only_byte = -1;    // if the color has one character, of one byte
  };

  TextEncoding encoding;
  std::vector<Entry> colors;
  Color start_of_text = 0;
  Color end_of_text = 0;
  // For the bytes of longer characters it is colors.size(), and `wide` has the color.
  std::array<uint16_t, 256> of_byte{};
  CharacterTable wide;
};

// It reads the character before a match first, and the one after it last.
struct Nfa {
  struct Arc {
    Color color = 0;
    uint32_t to = 0;
  };
  struct State {
    std::vector<Arc> arcs;
    bool is_idle = false;  // a search that is in it has begun no match
  };

  std::vector<State> states;
  uint32_t first = 0;
  uint32_t last = 0;
};

// The tree that finds the captures within a match. It ends where no capture lies deeper.
struct Part {
  enum class Kind : uint8_t {
    kLeaf,
    kSequence,  // of two
    kChoice,    // also of one
    kOptional,
  };

  Kind kind = Kind::kLeaf;
  bool prefers_short = false;
  int capture = 0;  // from 1
  Nfa nfa;
  std::vector<Part> parts;
};

struct Program {
  Palette palette;
  Part whole;
  Nfa search;  // for a match that begins anywhere
  int captures = 0;
};

}  // namespace columnar::regex
