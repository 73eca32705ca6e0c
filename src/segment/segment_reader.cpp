#include "segment/segment_reader.h"

#include <algorithm>
#include <utility>

#include "base/cancel.h"
#include "base/error.h"
#include "encoding/column_encoding.h"
#include "segment/row_finder.h"
#include "segment/segment_file.h"

namespace columnar {
namespace {

void DecodeBlock(SegmentFile& file, uint32_t column, uint32_t block, Wanted wanted, Column& out) {
  const Buffer<char> bytes = file.Read(file.BlocksOf(column)[block].values);
  ByteReader in(ViewOf(bytes));
  DecodeColumn(in, file.footer().spec.kinds[column], file.BlockRows(block), wanted, out);
  in.ExpectEnd();
}

ColumnSummary SummaryOf(const ColumnEntry& entry) {
  return {entry.raw_bytes, entry.stored_bytes, EncodingNames(entry.encodings)};
}

}  // namespace

SegmentReader::SegmentReader(std::shared_ptr<ByteSource> source)
    : file_(std::make_unique<SegmentFile>(std::move(source))),
      finder_(std::make_unique<RowFinder>(*file_)) {}

SegmentReader::~SegmentReader() = default;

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
  return file_->BlocksOf(column)[block].statistics;
}

bool SegmentReader::HasBloomFilter(uint32_t column) const {
  return HasBloomFilterOn(spec(), column);
}

bool SegmentReader::MayContain(uint32_t column, uint32_t block, std::span<const uint64_t> hashes) {
  if (!HasBloomFilter(column)) return true;
  const Buffer<char> filter = file_->Read(file_->BlocksOf(column)[block].bloom_filter);
  return std::ranges::any_of(
      hashes, [&](uint64_t hash) { return BloomFilterMayContain(ViewOf(filter), hash); });
}

void SegmentReader::ReadColumn(uint32_t column, uint32_t block, Column& out) {
  DecodeBlock(*file_, column, block, Wanted::All(), out);
}

void SegmentReader::ReadRows(uint32_t column, uint32_t block, std::span<const uint16_t> wanted,
                             Column& out) {
  const uint32_t rows = BlockRows(block);
  // Numbers and dictionary codes are decoded faster than they could be picked out.
  if (!IsBytes(kind(column)) || wanted.size() > rows / 8) return ReadColumn(column, block, out);
  DecodeBlock(*file_, column, block, Wanted(wanted), out);
  SpreadRows(wanted, rows, out);
}

void SegmentReader::ReadValue(uint32_t column, uint32_t block, uint32_t row, Column& out) {
  const uint16_t position = row;
  Column decoded;
  DecodeBlock(*file_, column, block, Wanted({&position, 1}), decoded);
  out.Reset(decoded.kind);
  out.AppendFrom(decoded, 0);
}

void SegmentReader::ReadJsonPath(uint32_t column, uint32_t block, JsonPath path, JsonValues& out,
                                 std::span<const uint16_t> wanted) {
  Column documents;
  if (wanted.empty()) {
    ReadColumn(column, block, documents);
  } else {
    ReadRows(column, block, wanted, documents);
  }
  ExtractJsonPath(documents, path, out);
}

bool SegmentReader::HasOnlyObjects(uint32_t column, uint32_t block) {
  return Statistics(column, block).only_objects;
}

std::optional<JsonPathStatistics> SegmentReader::PathStatistics(uint32_t, uint32_t, JsonPath) {
  return std::nullopt;
}

void SegmentReader::ReadRowIds(uint32_t block, Buffer<RowId>& out) {
  file_->ReadRowIds(block, out);
}

std::optional<uint32_t> SegmentReader::FindRow(RowId id) {
  uint32_t position = kNoPosition;
  finder_->Find({&id, 1}, {&position, 1});
  return position == kNoPosition ? std::nullopt : std::optional(position);
}

void SegmentReader::FindRows(std::span<const RowId> ids, Buffer<uint32_t>& positions) {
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

std::vector<std::string> SegmentReader::Verify() {
  std::vector<std::string> problems;
  Column values;
  Buffer<RowId> ids;
  for (uint32_t column = 0; column <= columns(); ++column) {
    for (uint32_t block = 0; block < blocks(); ++block) {
      CheckForCancel();
      try {
        if (column == columns()) {
          ReadRowIds(block, ids);
        } else {
          ReadColumn(column, block, values);
          MayContain(column, block, {});
        }
      } catch (const Error& error) {
        if (error.sqlstate() != sqlstate::kDataCorrupted) throw;
        problems.push_back(
            Format("column %u, block %u: %s", column + 1, block, error.detail().c_str()));
      }
    }
  }
  return problems;
}

}  // namespace columnar
