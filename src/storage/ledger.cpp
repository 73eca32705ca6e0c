#include "storage/ledger.h"

#include <algorithm>
#include <map>

#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "base/checksum.h"
#include "storage/blob_store.h"

namespace columnar {
namespace {

constexpr size_t kMostCachedLedgers = 16;

// By the file's incarnation and the segment.
std::map<std::pair<uint64_t, uint64_t>, std::shared_ptr<const Ledger>> cached_ledgers;

}  // namespace

std::shared_ptr<const Ledger> Ledger::Of(Relation table, const Metapage& meta, uint64_t segment) {
  const std::pair key(meta.incarnation, segment);
  if (const auto found = cached_ledgers.find(key); found != cached_ledgers.end()) {
    return found->second;
  }
  const std::shared_ptr<BlobReader> blob = BlobReader::Open(table, BlobOf(segment));
  CheckIntact(blob != nullptr, "A segment's ledger is missing.");
  Buffer<char> bytes(blob->size());
  blob->Read(0, {bytes.data(), bytes.size()});
  ByteReader in(ViewOf(bytes));
  const auto checksum = in.Fixed<uint32_t>();
  CheckIntact(checksum == Checksum(ViewOf(bytes).substr(sizeof checksum)),
              "A ledger's checksum does not match.");

  auto ledger = std::make_shared<Ledger>();
  for (Run run; in.remaining() > 0; ledger->runs_.push_back(run)) {
    run.ids.begin = run.ids.end + in.Varint();
    run.ids.end = run.ids.begin + in.VarintUpTo(UINT32_MAX);
    run.inserted.xid += in.Signed();
    run.inserted.cid = in.VarintUpTo(UINT32_MAX);
  }
  if (cached_ledgers.size() >= kMostCachedLedgers) cached_ledgers.clear();
  return cached_ledgers[key] = ledger;
}

void Ledger::ForgetCached() { cached_ledgers.clear(); }

void Ledger::Add(RowId id, Stamp inserted) {
  COLUMNAR_ASSERT(TransactionIdIsNormal(inserted.xid));
  COLUMNAR_ASSERT(runs_.empty() || id >= runs_.back().ids.end);
  if (runs_.empty() || runs_.back().ids.end != id || runs_.back().inserted != inserted) {
    runs_.push_back({{id, id}, inserted});
  }
  runs_.back().ids.end = id + 1;
}

void Ledger::Attach(Relation table, const SegmentEntry& segment) const {
  Buffer<char> bytes;
  ByteWriter out(bytes);
  TransactionId oldest = segment.created.xid;
  for (Run last; const Run& run : runs_) {
    out.Varint(run.ids.begin - last.ids.end);
    out.Varint(run.ids.end - run.ids.begin);
    out.Signed(static_cast<int32_t>(run.inserted.xid - last.inserted.xid));
    out.Varint(run.inserted.cid);
    oldest = TransactionIdOlder(oldest, run.inserted.xid);
    last = run;
  }
  BlobWriter blob(table, BlobOf(segment.id));
  const uint32_t checksum = Checksum(ViewOf(bytes));
  blob.Append(BytesOfRecord(checksum));
  blob.Append(ViewOf(bytes));
  blob.Finish();
  UpdateSegmentEntry(table, segment.id, [&](SegmentEntry& entry) {
    entry.ledger_xmin = oldest;
    return true;
  });
}

std::span<const Ledger::Run> Ledger::Overlapping(IdRange range) const {
  const auto first = std::ranges::partition_point(
      runs_, [&](const Run& run) { return run.ids.end <= range.begin; });
  return {first, std::partition_point(first, runs_.end(),
                                      [&](const Run& run) { return run.ids.begin < range.end; })};
}

std::optional<Stamp> Ledger::InserterOf(RowId id) const {
  const std::span<const Run> runs = Overlapping({id, id + 1});
  return runs.empty() ? std::nullopt : std::optional(runs.front().inserted);
}

}  // namespace columnar
