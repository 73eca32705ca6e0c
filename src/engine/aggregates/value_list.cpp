#include "engine/aggregates/value_list.h"

#include "base/byte_writer.h"
#include "base/cancel.h"
#include "engine/rows/gather.h"

namespace columnar {

std::string_view PieceStore::Piece::Read(Buffer<char>& scratch) const {
  CheckForCancel();
  const Slab& home = store->slabs_[slab];
  if (!home.bytes.empty()) return {home.bytes.data() + offset, size};
  SpillExtent{home.extent.descriptor, home.extent.offset + offset, size}.Read(scratch);
  return ViewOf(scratch);
}

PieceStore::PieceStore(const ValueSpace& space)
    : limit_(space.memory_bytes), writer_(space.spill, space.lane, space.usage.disk_bytes) {}

PieceStore::Piece PieceStore::Add(std::string_view bytes) {
  constexpr size_t kLeastSlab = size_t{32} << 10;
  constexpr size_t kLargestSlab = size_t{4} << 20;
  if (slabs_.empty() ||
      slabs_.back().bytes.size() + bytes.size() > slabs_.back().bytes.capacity()) {
    const size_t size =
        std::max(std::min({memory_bytes_ * 3, limit_ / 4, kLargestSlab}), kLeastSlab);
    Buffer<char> next;
    if (!slabs_.empty() && memory_bytes_ + size > limit_) {
      slabs_.back().extent = writer_.Write(ViewOf(slabs_.back().bytes));
      next.swap(slabs_.back().bytes);
      next.clear();
      memory_bytes_ -= next.capacity();
    } else {
      ReserveLarge(next, size);
    }
    next.reserve(bytes.size());
    memory_bytes_ += next.capacity();
    slabs_.push_back({std::move(next), {}});
  }
  Buffer<char>& slab = slabs_.back().bytes;
  slab.append(bytes.data(), bytes.size());
  return {this, static_cast<uint32_t>(slabs_.size() - 1),
          static_cast<uint32_t>(slab.size() - bytes.size()), bytes.size()};
}

}  // namespace columnar
