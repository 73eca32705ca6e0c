#include "engine/rows/string_pool.h"

#include <array>

namespace columnar {

bool StringPool::Translate(const Column& column, size_t rows, Buffer<uint32_t>& codes) {
  // Every batch that is read back gets a copy of the entries.
  constexpr uint32_t kMaxEntries = 2048;
  constexpr size_t kMaxBytes = size_t{64} << 10;
  constexpr uint32_t kAlwaysFew = 64;
  const uint32_t entries = column.entries();
  if (is_full_ || !column.IsDictionary() || entries > kMaxEntries / 2 ||
      (entries > kAlwaysFew && size_t{entries} * 8 > rows) || column.bytes.size() > kMaxBytes) {
    return false;
  }
  Column flat;
  flat.kind = column.kind;
  flat.rows = entries;
  flat.offsets = column.offsets;
  flat.bytes = column.bytes;
  Selection all;
  SelectAll(entries, all);
  codes.resize(entries);

  const std::lock_guard lock(mutex_);
  if (is_full_) return false;
  table_.FindOrAdd(std::array<const Column*, 1>{&flat}, all, codes.data());
  is_full_ = table_.size() > kMaxEntries || table_.key(0).bytes.size() > kMaxBytes;
  return true;
}

}  // namespace columnar
