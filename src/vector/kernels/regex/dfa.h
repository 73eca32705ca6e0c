#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "vector/kernels/regex/program.h"

namespace columnar::regex {

// Runs an Nfa at one table lookup for each byte. It builds its states as the text needs them.
class Dfa {
 public:
  struct Walk {
    size_t end = kNowhere;  // of the match
    bool has_other_ends = false;
    size_t reached = 0;  // how far it read
    size_t idle = 0;     // for Shortest of a search: no match begins before this
  };

  // Bytes read, between two checks for a cancellation.
  static constexpr size_t kEffortBetweenChecks = size_t{1} << 20;

  // Both must outlive it.
  Dfa(const Nfa& nfa, Palette& palette) : nfa_(&nfa), palette_(&palette) {}

  // Of the matches that begin at `begin` and end no later than `stop`.
  Walk Longest(std::string_view text, size_t begin, size_t stop);
  // The same, among those that end no earlier than `least`.
  Walk Shortest(std::string_view text, size_t begin, size_t least, size_t stop);

 private:
  using StateSet = std::vector<uint32_t>;
  // Where a state's row of the table begins, shifted left, and these flags.
  using Move = uint32_t;
  static constexpr Move kAccepts = 1;
  static constexpr Move kIdle = 2;
  static constexpr Move kSpecial = 4;  // one of the next two, or a state that can skip ahead
  static constexpr Move kDead = UINT32_MAX - kAccepts - kIdle;
  static constexpr Move kUnknown = UINT32_MAX;
  static constexpr int kFlagBits = 3;

  struct State {
    const StateSet* members = nullptr;
    int16_t leaves_at = -1;  // if it can skip ahead: the one byte that leaves it, if any does
  };

  template <bool kShortest>
  Walk Run(std::string_view text, size_t begin, size_t least, size_t stop);
  Color ColorAt(std::string_view text, size_t at, size_t end);
  Move Follow(Move from, Color color);
  Move Learn(Move from, Color color);
  StateSet Successors(const StateSet& from, Color color) const;
  bool CanSkipAhead(State& state) const;
  Move Intern(StateSet members);
  void Forget();
  size_t row_size() const { return palette_->colors.size() + 1; }
  State& StateOf(Move move) { return states_[(move >> kFlagBits) / row_size()]; }

  const Nfa* nfa_;
  Palette* palette_;
  Buffer<Move> table_;
  std::vector<State> states_;  // the first is where every walk starts
  std::map<StateSet, Move> moves_;
  size_t words_ = 0;   // of memory
  size_t effort_ = 0;  // since the last check for a cancellation
};

}  // namespace columnar::regex
