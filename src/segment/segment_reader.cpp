#include "segment/segment_reader.h"

#include <algorithm>
#include <utility>

#include "encoding/column_encoding.h"
#include "segment/json_census.h"
#include "segment/row_finder.h"
#include "segment/segment_file.h"
#include "segment/shredded_block.h"

namespace columnar {
namespace {

// Picking rows out of a block is slower for each of them than decoding them all.
constexpr uint32_t kMinRowsPerPickedRow = 8;

// Decoding needs no more than the values take, give or take headers and patterns.
uint32_t MaxDecodedBytes(const ColumnBlock& block) {
  constexpr uint64_t kAllowance = uint64_t{1} << 20;
  return std::min<uint64_t>(block.raw_bytes, UINT32_MAX - kAllowance) + kAllowance;
}

ShreddedBlock OpenShredded(SegmentFile& file, const ColumnBlock& stored, uint32_t rows) {
  return {file.Read(stored.values), rows, MaxDecodedBytes(stored), [&file, &stored](Chunk chunk) {
            chunk.offset += stored.values.end();
            return file.Read(chunk);
          }};
}

void DecodeBlock(SegmentFile& file, uint32_t column, uint32_t block, Wanted wanted, Column& out) {
  const ColumnBlock& stored = file.BlocksOf(column)[block];
  const uint32_t rows = file.BlockRows(block);
  if (stored.subcolumn_bytes > 0)
    return OpenShredded(file, stored, rows).ReadDocuments(wanted, out);
  const Buffer<char> bytes = file.Read(stored.values);
  ByteReader in(ViewOf(bytes), MaxDecodedBytes(stored));
  DecodeColumn(in, file.footer().spec.kinds[column], rows, wanted, out);
  in.ExpectEnd();
}

// Whether values take so long to build that it pays to build only some, however many.
bool IsBuiltRowByRow(const ColumnBlock& block) {
  return block.subcolumn_bytes > 0 || (block.encodings & SetOf(Encoding::kPattern)) != 0;
}

ColumnSummary SummaryOf(const ColumnEntry& entry) {
  return {entry.raw_bytes, entry.stored_bytes, EncodingNames(entry.encodings)};
}

}  // namespace

SegmentReader::SegmentReader(std::shared_ptr<ByteSource> source)
    : file_(std::make_unique<SegmentFile>(std::move(source))),
      finder_(std::make_unique<RowFinder>(*file_)) {}

SegmentReader::SegmentReader(const SegmentReader& original, const FetchedBytes& fetched)
    : file_(std::make_unique<SegmentFile>(*original.file_,
                                          MakeFetchedSource(fetched, original.file_->source()))),
      finder_(std::make_unique<RowFinder>(*file_)) {}

SegmentReader::~SegmentReader() = default;

void SegmentReader::FetchAhead(uint32_t column, uint32_t block, JsonPath path,
                               FetchedBytes& out) const {
  // Reading this much costs less than finding out which part of it is needed.
  constexpr uint64_t kFewBytes = 16384;
  ByteSource& source = *file_->source();
  const ColumnBlock& stored = file_->BlocksOf(column)[block];
  if (path.empty() || stored.subcolumn_bytes <= kFewBytes) {
    return out.Fetch(source, stored.values.offset, stored.values.size + stored.subcolumn_bytes);
  }
  out.Fetch(source, stored.values.offset, stored.values.size);
  SegmentFile fetched(*file_, MakeFetchedSource(out, file_->source()));
  for (const Chunk chunk : OpenShredded(fetched, stored, BlockRows(block)).ChunksOf(path)) {
    out.Fetch(source, stored.values.end() + chunk.offset, chunk.size);
  }
}

const SegmentSpec& SegmentReader::spec() const { return file_->footer().spec; }
uint32_t SegmentReader::rows() const { return file_->footer().first_rows.back(); }
uint32_t SegmentReader::blocks() const { return file_->blocks(); }
uint32_t SegmentReader::FirstRow(uint32_t block) const { return file_->footer().first_rows[block]; }
uint32_t SegmentReader::BlockRows(uint32_t block) const { return file_->BlockRows(block); }

uint32_t SegmentReader::BlockOf(uint32_t position) const {
  const std::vector<uint32_t>& first_rows = file_->footer().first_rows;
  return std::ranges::upper_bound(first_rows, position) - first_rows.begin() - 1;
}

RowIdRange SegmentReader::BlockRowIds(uint32_t block) const {
  const BlockStatistics& ids = file_->BlocksOf(file_->id_column())[block].statistics;
  return {static_cast<RowId>(ids.min_integer), static_cast<RowId>(ids.max_integer)};
}

const BlockStatistics& SegmentReader::Statistics(uint32_t column, uint32_t block) {
  COLUMNAR_ASSERT(column < columns() && block < blocks());
  return file_->BlocksOf(column)[block].statistics;
}

bool SegmentReader::HasBloomFilter(uint32_t column) const {
  return HasBloomFilterOn(spec(), column);
}

bool SegmentReader::MayContain(uint32_t column, uint32_t block, std::span<const uint64_t> hashes) {
  COLUMNAR_ASSERT(column < columns() && block < blocks());
  if (!HasBloomFilter(column)) return true;
  const Buffer<char> filter = file_->Read(file_->BlocksOf(column)[block].bloom_filter);
  return std::ranges::any_of(
      hashes, [&](uint64_t hash) { return BloomFilterMayContain(ViewOf(filter), hash); });
}

void SegmentReader::ReadColumn(uint32_t column, uint32_t block, Column& out) {
  COLUMNAR_ASSERT(column < columns() && block < blocks());
  DecodeBlock(*file_, column, block, Wanted::All(), out);
}

void SegmentReader::ReadRows(uint32_t column, uint32_t block, std::span<const uint16_t> wanted,
                             Column& out) {
  COLUMNAR_ASSERT(column < columns() && block < blocks());
  COLUMNAR_ASSERT(!wanted.empty() && std::ranges::is_sorted(wanted) &&
                  wanted.back() < BlockRows(block));
  const uint32_t rows = BlockRows(block);
  const uint32_t most =
      IsBuiltRowByRow(file_->BlocksOf(column)[block]) ? rows * 3 / 4 : rows / kMinRowsPerPickedRow;
  if (!IsBytes(kind(column)) || wanted.size() > most) return ReadColumn(column, block, out);
  DecodeBlock(*file_, column, block, Wanted(wanted), out);
  SpreadRows(wanted, rows, out);
}

void SegmentReader::ReadValue(uint32_t column, uint32_t block, uint32_t row, Column& out) {
  COLUMNAR_ASSERT(column < columns() && block < blocks() && row < BlockRows(block));
  const uint16_t position = row;
  Column decoded;
  DecodeBlock(*file_, column, block, Wanted({&position, 1}), decoded);
  out.Reset(decoded.kind);
  out.AppendFrom(decoded, 0);
}

bool SegmentReader::FindSubstringCandidates(uint32_t column, uint32_t block, Needle needle,
                                            Buffer<uint16_t>& rows) {
  COLUMNAR_ASSERT(column < columns() && block < blocks());
  const ColumnBlock& stored = file_->BlocksOf(column)[block];
  if (kind(column) != ValueKind::kBytes || !IsBuiltRowByRow(stored)) return false;
  const Buffer<char> bytes = file_->Read(stored.values);
  ByteReader in(ViewOf(bytes), MaxDecodedBytes(stored));
  return SearchColumn(in, BlockRows(block), needle, rows);
}

bool SegmentReader::ReadPart(uint32_t column, uint32_t block, std::span<const uint16_t> wanted,
                             TextPart part, Column& out) {
  COLUMNAR_ASSERT(column < columns() && block < blocks() && std::ranges::is_sorted(wanted));
  if (kind(column) != ValueKind::kBytes || !IsBuiltRowByRow(file_->BlocksOf(column)[block])) {
    return false;
  }
  DecodeBlock(*file_, column, block,
              (wanted.empty() ? Wanted::All() : Wanted(wanted)).WithPart(part), out);
  if (!wanted.empty()) SpreadRows(wanted, BlockRows(block), out);
  return true;
}

void SegmentReader::ReadJsonPath(uint32_t column, uint32_t block, JsonPath path, JsonValues& out,
                                 std::span<const uint16_t> wanted) {
  COLUMNAR_ASSERT(column < columns() && block < blocks());
  COLUMNAR_ASSERT(!path.empty() && std::ranges::is_sorted(wanted));
  const ColumnBlock& stored = file_->BlocksOf(column)[block];
  const uint32_t rows = BlockRows(block);
  const bool picked = !wanted.empty() && wanted.size() <= rows / kMinRowsPerPickedRow;
  const Wanted read = picked ? Wanted(wanted) : Wanted::All();
  if (stored.subcolumn_bytes > 0) {
    OpenShredded(*file_, stored, rows).ReadPath(path, read, out);
  } else {
    Column documents;
    DecodeBlock(*file_, column, block, read, documents);
    ExtractJsonPath(documents, path, out);
  }
  if (picked) SpreadRows(wanted, rows, out.column);
}

void SegmentReader::ReadOutlines(uint32_t column, uint32_t block, Column& out) {
  const ColumnBlock& stored = file_->BlocksOf(column)[block];
  if (stored.subcolumn_bytes > 0)
    return OpenShredded(*file_, stored, BlockRows(block)).ReadOutlines(out);
  if (kind(column) == ValueKind::kBytes && IsBuiltRowByRow(stored)) {
    const Buffer<char> bytes = file_->Read(stored.values);
    ByteReader in(ViewOf(bytes), MaxDecodedBytes(stored));
    if (DecodeColumnOutlines(in, BlockRows(block), out)) return;
  }
  ReadColumn(column, block, out);
}

void SegmentReader::CountJsonKeys(uint32_t column, uint32_t block, std::span<const uint16_t> rows,
                                  JsonCensus& census) {
  const ColumnBlock& stored = file_->BlocksOf(column)[block];
  if (stored.subcolumn_bytes > 0)
    return OpenShredded(*file_, stored, BlockRows(block)).CountKeys(rows, census);
  Column documents;
  ReadColumn(column, block, documents);
  census.CountRows(documents, rows);
}

bool SegmentReader::HasOnlyObjects(uint32_t column, uint32_t block) {
  return Statistics(column, block).only_objects;
}

std::optional<JsonPathStatistics> SegmentReader::PathStatistics(uint32_t column, uint32_t block,
                                                                JsonPath path) {
  COLUMNAR_ASSERT(column < columns() && block < blocks());
  const ColumnBlock& stored = file_->BlocksOf(column)[block];
  if (stored.subcolumn_bytes == 0) return std::nullopt;
  return OpenShredded(*file_, stored, BlockRows(block)).PathStatistics(path);
}

void SegmentReader::ReadRowIds(uint32_t block, Buffer<RowId>& out) {
  COLUMNAR_ASSERT(block < blocks());
  file_->ReadRowIds(block, out);
}

std::optional<uint32_t> SegmentReader::FindRow(RowId id) {
  const uint32_t position = finder_->Find(id);
  return position == kNoPosition ? std::nullopt : std::optional(position);
}

void SegmentReader::FindRows(std::span<const RowId> ids, Buffer<uint32_t>& positions) {
  COLUMNAR_ASSERT(std::ranges::is_sorted(ids));
  static_assert(kNoPosition == RowFinder::kNoPosition);
  positions.resize(ids.size());
  if (!ids.empty()) finder_->Find(ids, positions);
}

ColumnSummary SegmentReader::Summary(uint32_t column) const {
  return SummaryOf(file_->footer().columns[column]);
}

ColumnSummary SegmentReader::RowIdSummary() const {
  return SummaryOf(file_->footer().columns.back());
}

uint64_t SegmentReader::bytes_read() const { return file_->bytes_read(); }
size_t SegmentReader::MemoryBytes() const { return file_->MemoryBytes() + finder_->MemoryBytes(); }

}  // namespace columnar
