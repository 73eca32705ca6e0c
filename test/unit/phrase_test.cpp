#include "text/phrase.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace columnar {
namespace {

// The definition: tries every way to give the phrase's words different places in the row.
bool OccursBySearch(const Phrase& phrase, const std::vector<uint32_t>& row,
                    std::vector<int64_t>& places) {
  if (places.size() == phrase.words.size()) {
    std::vector<int64_t> shifts;
    for (size_t i = 0; i < places.size(); ++i) shifts.push_back(places[i] - i);
    const auto [least, most] = std::minmax_element(shifts.begin(), shifts.end());
    return *most - *least <= phrase.slop &&
           (!phrase.ordered || std::is_sorted(places.begin(), places.end()));
  }
  for (int64_t place = 0; place < std::ssize(row); ++place) {
    if (row[place] != phrase.words[places.size()]) continue;
    if (std::count(places.begin(), places.end(), place) > 0) continue;
    places.push_back(place);
    if (OccursBySearch(phrase, row, places)) return true;
    places.pop_back();
  }
  return false;
}

TEST(PhraseFinder, AgreesWithTheDefinition) {
  std::mt19937 random(1);
  for (int round = 0; round < 10000; ++round) {
    Phrase phrase = {std::vector<uint32_t>(1 + random() % 4), static_cast<int64_t>(random() % 5),
                     random() % 2 == 0};
    for (uint32_t& word : phrase.words) word = random() % 3;
    const uint32_t last_word = *std::max_element(phrase.words.begin(), phrase.words.end());
    PhraseFinder finder(phrase);
    std::vector<uint32_t> row(random() % 11);
    for (uint32_t place = 0; place < row.size(); ++place) {
      row[place] = random() % 4;
      if (row[place] <= last_word) finder.positions(row[place]).push_back(place);
    }
    std::vector<int64_t> places;
    ASSERT_EQ(finder.Occurs(), OccursBySearch(phrase, row, places)) << "round " << round;
  }
}

}  // namespace
}  // namespace columnar
