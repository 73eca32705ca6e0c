#include "vector/kernels/character_table.h"

#include <string>

#include "base/host_thread.h"

namespace columnar {

uint32_t CharacterTable::operator[](std::string_view character) {
  constexpr uint8_t kPlaceMask = 0x3F;
  uint32_t key = 0;
  for (const char byte : character) key = key << 8 | static_cast<uint8_t>(byte);
  const uint32_t first = key & ~uint32_t{kPlaceMask};
  auto found = pages_.find(first);
  if (found == pages_.end()) {
    Page page{};
    std::string neighbour(character);
    RunOnHost([&] {
      for (uint32_t place = 0; place < page.size(); ++place) {
        neighbour.back() = static_cast<char>(first | place);
        page[place] = question_(neighbour);
      }
    });
    found = pages_.emplace(first, page).first;
  }
  return found->second[key & kPlaceMask];
}

}  // namespace columnar
