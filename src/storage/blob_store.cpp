#include "storage/blob_store.h"

#include <algorithm>

#include "base/cancel.h"
#include "pg/compat_storage.h"
#include "pg/fault_point.h"
#include "storage/bulk_access.h"
#include "storage/tree.h"

namespace columnar {
namespace {

// Long enough for sequential reads, short enough to move under a lock.
constexpr size_t kMaxExtentPages = 256;

std::optional<BlobHeader> FindBlobHeader(Relation relation, uint64_t id) {
  std::string value;
  if (!Tree(relation, TreeId::kBlobs).Find(BlobHeaderKey(id), value)) return std::nullopt;
  return LoadRecord<BlobHeader>(value);
}

std::vector<Extent> ListExtents(Relation relation, uint64_t id) {
  std::vector<Extent> extents;
  TreeCursor cursor(Tree(relation, TreeId::kBlobs), ExtentKey(id, 0), BlobHeaderKey(id + 1));
  while (const auto entry = cursor.Next()) extents.push_back(ExtentOf(*entry));
  return extents;
}

// Does nothing if the blob has been dropped or replaced since it was listed.
void DropListedBlob(Relation relation, const BlobListing& blob) {
  const SpaceLock lock(relation);
  std::optional<BlobHeader> header = FindBlobHeader(relation, blob.id);
  if (!header || header->serial != blob.header.serial) return;
  // The header goes last, so that an interrupted drop is found and finished.
  Tree tree(relation, TreeId::kBlobs);
  header->finished = 0;
  tree.Put(BlobHeaderKey(blob.id), BytesOfRecord(*header));
  UpdateMetapage(relation, [](Metapage& meta) { ++meta.layout_version; });

  const std::vector<Extent> extents = ListExtents(relation, blob.id);
  tree.Revise(ExtentKey(blob.id, 0), BlobHeaderKey(blob.id + 1),
              [](TreeKey, std::span<char>) { return Tree::Verdict::kRemove; });
  pg::FaultPoint("blob_unlinked");
  for (const Extent& extent : extents) FreePages(lock, extent.run);
  tree.Remove(BlobHeaderKey(blob.id));
}

}  // namespace

BlobWriter::BlobWriter(Relation relation, uint64_t id) : relation_(relation), id_(id) {
  DropBlob(relation, id);
  header_.creator = pg::Call([] { return GetTopFullTransactionId().value; });
  header_.serial = TakeSerial(relation);
  Tree(relation, TreeId::kBlobs).Put(BlobHeaderKey(id), BytesOfRecord(header_));
}

void BlobWriter::Append(std::string_view bytes) {
  constexpr size_t kExtentBytes = kMaxExtentPages * kBlobPayloadBytes;
  COLUMNAR_ASSERT(header_.finished == 0);
  header_.size += bytes.size();
  while (!bytes.empty()) {
    const size_t taken = std::min(bytes.size(), kExtentBytes - pending_.size());
    pending_.append(bytes.data(), taken);
    bytes.remove_prefix(taken);
    if (pending_.size() == kExtentBytes) WritePendingPages();
  }
}

void BlobWriter::WritePendingPages() {
  std::string_view bytes(pending_.data(), pending_.size());
  while (!bytes.empty()) {
    CheckForCancel();
    PageRun run;
    {
      const SpaceLock lock(relation_);
      run = AllocatePages(lock, (bytes.size() + kBlobPayloadBytes - 1) / kBlobPayloadBytes);
      pg::FaultPoint("extent_allocated");
      Tree(relation_, TreeId::kBlobs).Put(ExtentKey(id_, pages_written_), BytesOfRecord(run));
    }
    for (uint32_t i = 0; i < run.pages; ++i) {
      const std::string_view payload = bytes.substr(0, kBlobPayloadBytes);
      bytes.remove_prefix(payload.size());
      PageImage image(PageKind::kBlob);
      image.Append(BytesOfRecord(BlobPageLabel{header_.serial, pages_written_++}));
      image.Append(payload);
      WriteNewPage(relation_, run.block + i, image);
    }
    pg::FaultPoint("extent_written");
  }
  pending_.clear();
}

void BlobWriter::Finish() {
  WritePendingPages();
  header_.finished = 1;
  Tree(relation_, TreeId::kBlobs).Put(BlobHeaderKey(id_), BytesOfRecord(header_));
}

std::shared_ptr<BlobReader> BlobReader::Open(Relation relation, uint64_t id) {
  std::shared_ptr<BlobReader> reader(new BlobReader(relation, id));
  return reader->LoadExtents() ? reader : nullptr;
}

bool BlobReader::LoadExtents() {
  const Metapage meta = ReadMetapage(relation_);
  const std::optional<BlobHeader> header = FindBlobHeader(relation_, id_);
  if (!header || header->finished == 0) return false;
  if (header_.serial != 0 && header_.serial != header->serial) return false;
  extents_ = ListExtents(relation_, id_);
  header_ = *header;
  incarnation_ = meta.incarnation;
  layout_version_ = meta.layout_version;
  return true;
}

bool BlobReader::Reattach(Relation relation, const Metapage& meta) {
  relation_ = relation;
  if (meta.incarnation != incarnation_) return false;
  return meta.layout_version == layout_version_ || LoadExtents();
}

PageRun BlobReader::Locate(uint32_t page) const {
  const auto after = std::upper_bound(
      extents_.begin(), extents_.end(), page,
      [](uint32_t wanted, const Extent& extent) { return wanted < extent.first_page; });
  if (after == extents_.begin()) return {};
  const Extent& extent = *(after - 1);
  const uint32_t skipped = page - extent.first_page;
  if (skipped >= extent.run.pages) return {};
  return {extent.run.block + skipped, extent.run.pages - skipped};
}

// A column's next block lies behind this one, so a little more than is wanted now is asked for.
void BlobReader::Prefetch(uint32_t first_page, uint32_t last_page) {
  constexpr uint32_t kPagesBeyond = 8;
  if (first_page < prefetched_begin_ || first_page > prefetched_end_) prefetched_end_ = first_page;
  prefetched_begin_ = first_page;
  const uint32_t end =
      std::min<uint32_t>(last_page + 1 + kPagesBeyond, first_page + kMaxExtentPages);
  while (prefetched_end_ < end) {
    PageRun run = Locate(prefetched_end_);
    if (run.pages == 0) return;
    run.pages = std::min(run.pages, end - prefetched_end_);
    PrefetchPages(relation_, run);
    prefetched_end_ += run.pages;
  }
}

bool BlobReader::TryReadPage(uint32_t page, size_t offset, std::span<char> out) const {
  const PageRun run = Locate(page);
  if (run.pages == 0) return false;
  const LockedPage locked(relation_, run.block, PageAccess::kShareInBulk);
  if (LabelOf(locked.data()).kind != PageKind::kBlob ||
      LoadFromPage<BlobPageLabel>(locked.data(), kPageBodyOffset) !=
          BlobPageLabel{header_.serial, page}) {
    return false;
  }
  std::memcpy(out.data(), locked.data() + kBlobPayloadOffset + offset, out.size());
  return true;
}

void BlobReader::Read(uint64_t offset, std::span<char> out) {
  const auto fail = [&](const char* problem) {
    throw Error(ERRCODE_DATA_CORRUPTED,
                Format("segment " UINT64_FORMAT " of relation \"%s\" is damaged", id_,
                       RelationGetRelationName(relation_)))
        .Detail(problem);
  };
  if (offset > header_.size || out.size() > header_.size - offset) fail("A read is out of bounds.");
  while (!out.empty()) {
    const auto page = static_cast<uint32_t>(offset / kBlobPayloadBytes);
    const size_t in_page = offset % kBlobPayloadBytes;
    const size_t length = std::min(out.size(), kBlobPayloadBytes - in_page);
    if (IsReadingFromDisk()) Prefetch(page, (offset + out.size() - 1) / kBlobPayloadBytes);
    // VACUUM may have moved the page. It is damaged only if it is not where it should be now.
    while (!TryReadPage(page, in_page, out.first(length))) {
      const std::vector<Extent> tried = extents_;
      if (!LoadExtents() || extents_ == tried) fail("One of its pages is missing.");
    }
    offset += length;
    out = out.subspan(length);
    if (page % kMaxExtentPages == kMaxExtentPages - 1) CheckForCancel();
  }
}

std::optional<uint64_t> BlobSize(Relation relation, uint64_t id) {
  const std::optional<BlobHeader> header = FindBlobHeader(relation, id);
  if (!header || header->finished == 0) return std::nullopt;
  return header->size;
}

std::vector<BlobListing> ListBlobs(Relation relation) {
  std::vector<BlobListing> blobs;
  TreeCursor cursor(Tree(relation, TreeId::kBlobs));
  while (const auto entry = cursor.Next()) {
    if (entry->key != BlobHeaderKey(entry->key.major)) continue;
    blobs.push_back({entry->key.major, LoadRecord<BlobHeader>(entry->value)});
  }
  return blobs;
}

void DropBlob(Relation relation, uint64_t id) {
  if (const auto header = FindBlobHeader(relation, id)) DropListedBlob(relation, {id, *header});
}

void DropOldBlobs(Relation relation, TransactionId horizon,
                  const std::function<bool(uint64_t id)>& wanted) {
  const uint64_t full_horizon = pg::Call([&] { return pg::WidenXid(horizon).value; });
  for (const BlobListing& blob : ListBlobs(relation)) {
    CheckForCancel();
    if (blob.header.creator < full_horizon && (blob.header.finished == 0 || !wanted(blob.id))) {
      DropListedBlob(relation, blob);
    }
  }
}

}  // namespace columnar
