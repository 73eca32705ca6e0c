#include "index/part_store.h"

#include "base/error.h"
#include "storage/blob_store.h"

namespace columnar {
namespace {

constexpr int kSegmentIdBits = 44;
constexpr int kKeyPositionBits = 5;
static_assert(INDEX_MAX_KEYS <= 1 << kKeyPositionBits);

// A relcache entry that is not open may move, so this opens the index for each read.
class PartSource : public ByteSource {
 public:
  PartSource(Relation index, std::shared_ptr<BlobReader> blob, uint64_t& bytes_read)
      : index_(RelationGetRelid(index)),
        attached_to_(index),
        blob_(std::move(blob)),
        bytes_read_(bytes_read) {}

  uint64_t size() const override { return blob_->size(); }

  void Read(uint64_t offset, std::span<char> out) override {
    const IndexHandle index(index_);
    if (index.get() != attached_to_ && !blob_->Reattach(index.get())) {
      part::ThrowDamaged("a part has disappeared");
    }
    attached_to_ = index.get();
    blob_->Read(offset, out);
    bytes_read_ += out.size();
  }

 private:
  Oid index_;
  Relation attached_to_;
  std::shared_ptr<BlobReader> blob_;
  uint64_t& bytes_read_;
};

}  // namespace

uint64_t PartBlobId(const IndexedColumn& column, uint64_t segment_id) {
  if (SegmentOfPartBlob(segment_id) != segment_id) {
    throw Error(sqlstate::kProgramLimitExceeded, "table has run out of segment numbers")
        .Hint("VACUUM FULL starts them again.");
  }
  // The top bit stays clear, so that the id always has a successor.
  const uint64_t variant = ((column.fingerprint << 1) | column.spec.HasPositions()) & 0x3FFF;
  return (variant << kKeyPositionBits | column.position) << kSegmentIdBits | segment_id;
}

uint64_t SegmentOfPartBlob(uint64_t blob_id) {
  return blob_id & ((uint64_t{1} << kSegmentIdBits) - 1);
}

bool HasPart(const IndexedColumn& column, uint64_t segment_id) {
  return BlobSize(IndexHandle(column.index).get(), PartBlobId(column, segment_id)).has_value();
}

std::unique_ptr<PartReader> OpenPart(const IndexedColumn& column, uint64_t segment_id,
                                     uint32_t segment_rows, uint64_t& bytes_read) {
  const IndexHandle index(column.index);
  const uint64_t id = PartBlobId(column, segment_id);
  std::shared_ptr<BlobReader> blob = BlobReader::Open(index.get(), id);
  if (blob == nullptr) return nullptr;
  auto part = std::make_unique<PartReader>(
      std::make_shared<PartSource>(index.get(), std::move(blob), bytes_read), id);
  if (!part->IsUsable(column.fingerprint)) return nullptr;
  if (part->rows() != segment_rows) part::ThrowDamaged("a part does not fit its segment");
  return part;
}

}  // namespace columnar
