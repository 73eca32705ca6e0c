#include "segment/fetched_bytes.h"

#include "base/host_thread.h"

namespace columnar {
namespace {

class FetchedSource final : public ByteSource {
 public:
  FetchedSource(const FetchedBytes& fetched, std::shared_ptr<ByteSource> original, uint64_t size)
      : fetched_(fetched), original_(std::move(original)), size_(size) {}

  void Read(uint64_t offset, std::span<char> out) override {
    if (const char* bytes = fetched_.Find(offset, out.size())) {
      std::copy_n(bytes, out.size(), out.data());
    } else {
      RunOnHost([&] { original_->Read(offset, out); });
    }
  }
  uint64_t size() const override { return size_; }

 private:
  const FetchedBytes& fetched_;
  std::shared_ptr<ByteSource> original_;
  uint64_t size_;
};

}  // namespace

void FetchedBytes::Fetch(ByteSource& source, uint64_t offset, uint64_t size) {
  constexpr uint64_t kMostBytes = uint64_t{4} << 20;
  if (size == 0 || size > kMostBytes - bytes_.size() || offset > source.size() ||
      size > source.size() - offset || Find(offset, size) != nullptr) {
    return;
  }
  const size_t place = bytes_.size();
  bytes_.resize(place + size);
  source.Read(offset, std::span(bytes_).subspan(place));
  stretches_.push_back({offset, size, place});
}

const char* FetchedBytes::Find(uint64_t offset, uint64_t size) const {
  for (const Stretch& stretch : stretches_) {
    if (offset >= stretch.offset && offset + size <= stretch.offset + stretch.size) {
      return bytes_.data() + stretch.place + (offset - stretch.offset);
    }
  }
  return nullptr;
}

std::shared_ptr<ByteSource> MakeFetchedSource(const FetchedBytes& fetched,
                                              std::shared_ptr<ByteSource> original) {
  const uint64_t size = original->size();
  return std::make_shared<FetchedSource>(fetched, std::move(original), size);
}

}  // namespace columnar
