#include "vector/kernels/regex/dfa.h"

#include <algorithm>
#include <utility>

#include "base/cancel.h"

namespace columnar::regex {

Dfa::Walk Dfa::Longest(std::string_view text, size_t begin, size_t stop) {
  return Run<false>(text, begin, begin, stop);
}

Dfa::Walk Dfa::Shortest(std::string_view text, size_t begin, size_t least, size_t stop) {
  return Run<true>(text, begin, least, stop);
}

// A match is seen on reading the character after it.
template <bool kShortest>
Dfa::Walk Dfa::Run(std::string_view text, size_t begin, size_t least, size_t stop) {
  if (effort_ > kEffortBetweenChecks) {
    effort_ = 0;
    CheckForCancel();
  }
  if (states_.empty()) Forget();
  const TextEncoding encoding = palette_->encoding;
  Move state = Follow(0, begin == 0 ? palette_->start_of_text
                                    : ColorAt(text, encoding.Previous(text, begin), begin));
  const uint16_t* color_of = palette_->of_byte.data();
  const Move* table = table_.data();
  const size_t limit = std::min(stop + 1, text.size());
  size_t end = kNowhere;
  size_t ends = 0;
  size_t idle = begin;
  size_t at = begin;
  size_t pause = std::min(limit, at + kEffortBetweenChecks);
  while (state != kDead) {
    if (at >= pause) [[unlikely]] {
      if (at >= limit) break;
      CheckForCancel();
      pause = std::min(limit, at + kEffortBetweenChecks);
    }
    size_t here = at++;
    const Move* by_state = table + color_of[static_cast<uint8_t>(text[here])];
    Move next = by_state[state >> kFlagBits];
    if ((next & kSpecial) != 0) [[unlikely]] {
      if (next == kUnknown) {
        at = encoding.Next(text, here);
        next = Follow(state, ColorAt(text, here, at));
        table = table_.data();
      }
      if (next != kDead && (next & kSpecial) != 0 && at < limit &&
          !(kShortest && (next & kAccepts) != 0)) {
        const int leaves_at = StateOf(next).leaves_at;
        const size_t exit =
            leaves_at < 0 ? limit : text.substr(0, limit).find(static_cast<char>(leaves_at), at);
        at = std::min(exit, limit);
        here = encoding.Previous(text, at);
        ends += next & kAccepts;
      }
    }
    state = next;
    if constexpr (kShortest) {
      if ((next & kAccepts) != 0 && here >= least) {
        end = here;
        break;
      }
      idle = (next & kIdle) != 0 ? at : idle;
    } else {
      end = (next & kAccepts) != 0 ? here : end;
      ends += next & kAccepts;
    }
  }
  if (state != kDead && stop == text.size() && !(kShortest && end != kNowhere) && stop >= least &&
      (Follow(state, palette_->end_of_text) & kAccepts) != 0) {
    end = stop;
    ++ends;
  }
  effort_ += at - begin + 1;
  return {end, ends > 1, at, idle};
}

inline Color Dfa::ColorAt(std::string_view text, size_t at, size_t end) {
  constexpr size_t kLongestCharacter = 4;
  const size_t color = palette_->of_byte[static_cast<uint8_t>(text[at])];
  if (color < palette_->colors.size()) return static_cast<Color>(color);
  return static_cast<Color>(palette_->wide[text.substr(at, std::min(end - at, kLongestCharacter))]);
}

inline Dfa::Move Dfa::Follow(Move from, Color color) {
  const Move known = table_[(from >> kFlagBits) + color];
  return known != kUnknown ? known : Learn(from, color);
}

Dfa::Move Dfa::Learn(Move from, Color color) {
  constexpr size_t kMostWords = size_t{1} << 18;
  CheckForCancel();
  StateSet members = Successors(*StateOf(from).members, color);
  if (words_ > kMostWords) {
    Forget();
    return Intern(std::move(members));
  }
  const bool stays = members == *StateOf(from).members;
  Move move = Intern(std::move(members));
  if (stays && CanSkipAhead(StateOf(from))) move |= kSpecial;
  return table_[(from >> kFlagBits) + color] = move;
}

Dfa::StateSet Dfa::Successors(const StateSet& from, Color color) const {
  StateSet to;
  const bool is_character = palette_->colors[color].is_character;
  for (const uint32_t state : from) {
    for (const Nfa::Arc arc : nfa_->states[state].arcs) {
      if (arc.color == color || (arc.color == kAnyCharacter && is_character)) to.push_back(arc.to);
    }
  }
  std::ranges::sort(to);
  to.erase(std::unique(to.begin(), to.end()), to.end());
  return to;
}

// It can if at most one byte leads out of it, as in .* and [^"]*.
bool Dfa::CanSkipAhead(State& state) const {
  int16_t leaves_at = -1;
  for (size_t color = 0; color < palette_->colors.size(); ++color) {
    const Palette::Entry entry = palette_->colors[color];
    if (!entry.is_character ||
        Successors(*state.members, static_cast<Color>(color)) == *state.members) {
      continue;
    }
    if (entry.only_byte < 0 || leaves_at >= 0) return false;
    leaves_at = entry.only_byte;
  }
  state.leaves_at = leaves_at;
  return true;
}

Dfa::Move Dfa::Intern(StateSet members) {
  constexpr size_t kOverheadWords = 24;
  if (members.empty()) return kDead;
  const auto [known, is_new] = moves_.try_emplace(std::move(members), table_.size() << kFlagBits);
  if (!is_new) return known->second;
  const StateSet& set = known->first;
  if (std::ranges::binary_search(set, nfa_->last)) known->second |= kAccepts;
  if (std::ranges::all_of(set, [&](uint32_t state) { return nfa_->states[state].is_idle; })) {
    known->second |= kIdle;
  }
  states_.push_back({&set});
  table_.resize(table_.size() + row_size());
  std::fill(table_.end() - row_size(), table_.end(), kUnknown);
  words_ += set.size() + row_size() + kOverheadWords;
  return known->second;
}

void Dfa::Forget() {
  table_.clear();
  states_.clear();
  moves_.clear();
  words_ = 0;
  Intern({nfa_->first});
}

}  // namespace columnar::regex
