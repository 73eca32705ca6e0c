#pragma once

// Immutable byte strings, named by a number, in the pages of a table or an index. They are not
// transactional: a blob stays until it is dropped. An empty relation is an empty store.

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/buffer.h"
#include "base/byte_stream.h"
#include "storage/blob_layout.h"
#include "storage/metapage.h"

namespace columnar {

class BlobWriter : public ByteSink {
 public:
  // Replaces any blob with this id. The caller sees to it that nobody else writes the same id.
  BlobWriter(Relation relation, uint64_t id);

  void Append(std::string_view bytes) override;
  uint64_t size() const override { return header_.size; }
  // Makes the blob readable.
  void Finish();

 private:
  void WritePendingPages();

  Relation relation_;
  uint64_t id_;
  BlobHeader header_;
  Buffer<char> pending_;
  uint32_t pages_written_ = 0;
};

// Holds no lock or pin between calls, so it may be cached across queries.
class BlobReader : public ByteSource {
 public:
  // Null if there is no finished blob with this id.
  static std::shared_ptr<BlobReader> Open(Relation relation, uint64_t id);

  // A cached reader needs this in each query, with the relation open and locked. False means that
  // it is stale: the blob is gone, or the relation has been truncated or rewritten.
  [[nodiscard]] bool Reattach(Relation relation) {
    return Reattach(relation, ReadMetapage(relation));
  }
  [[nodiscard]] bool Reattach(Relation relation, const Metapage& meta);

  void Read(uint64_t offset, std::span<char> out) override;
  uint64_t size() const override { return header_.size; }

 private:
  BlobReader(Relation relation, uint64_t id) : relation_(relation), id_(id) {}
  bool LoadExtents();
  // Where a page of the blob lies, and how many follow it there. No pages if it is unknown.
  PageRun Locate(uint32_t page) const;
  bool TryReadPage(uint32_t page, size_t offset, std::span<char> out) const;
  void Prefetch(uint32_t first_page, uint32_t last_page);

  Relation relation_;
  uint64_t id_;
  uint64_t incarnation_ = 0;
  uint64_t layout_version_ = 0;
  BlobHeader header_;
  std::vector<Extent> extents_;
  uint32_t prefetched_begin_ = 0;
  uint32_t prefetched_end_ = 0;
};

// The size of a finished blob.
std::optional<uint64_t> BlobSize(Relation relation, uint64_t id);

struct BlobListing {
  uint64_t id = 0;
  BlobHeader header;
};
// Finished or not, by id.
std::vector<BlobListing> ListBlobs(Relation relation);

// Frees a blob that nobody can be reading.
void DropBlob(Relation relation, uint64_t id);

// Of the blobs written by transactions before `horizon`, frees the unfinished and the unwanted.
void DropOldBlobs(Relation relation, TransactionId horizon,
                  const std::function<bool(uint64_t id)>& wanted);

}  // namespace columnar
