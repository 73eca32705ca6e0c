// A view's owner can store any bytes as a pack, with a right checksum. Each column must then give
// the right number of readable rows, or report damage.

#include <cstdlib>

#include "base/checksum.h"
#include "fuzz/damage.h"
#include "unit/random_packs.h"

namespace columnar::test {
namespace {

std::vector<Buffer<char>> SoundPacks() {
  Random random(1);
  std::vector<Buffer<char>> packs;
  while (packs.size() < 16) packs.push_back(PackOf(RandomPackColumns(random, 40)));
  return packs;
}

void UnlessDamaged(auto read) {
  try {
    read();
  } catch (const Error& error) {
    if (error.sqlstate() != sqlstate::kDataCorrupted &&
        error.sqlstate() != sqlstate::kFeatureNotSupported)
      throw;
  }
}

void ReadDamagedPack(uint8_t choice, std::string_view edits) {
  static const auto sound = SoundPacks();
  Buffer<char> bytes = sound[choice % sound.size()];
  bytes.resize(bytes.size() - sizeof(uint32_t));
  ApplyDamage(edits, bytes);
  ByteWriter(bytes).Fixed(Checksum(ViewOf(bytes)));
  PackReader reader(ViewOf(bytes), kEveryPackForm);
  const uint16_t last[] = {static_cast<uint16_t>(reader.rows() - 1)};
  const Wanted wanted = choice >= 128 ? Wanted(last) : Wanted::All();
  for (size_t place = 0; place < std::size(kEveryPackForm); ++place) {
    UnlessDamaged([&] {
      Column column;
      reader.Read(place, wanted, column);
      if (Show(column).size() != wanted.CountOf(reader.rows())) std::abort();
    });
  }
}

}  // namespace
}  // namespace columnar::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  columnar::test::UnlessDamaged([&] {
    columnar::test::ReadDamagedPack(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  });
  return 0;
}
