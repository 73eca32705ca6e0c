#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/byte_stream.h"
#include "base/column.h"
#include "base/text_hints.h"
#include "segment/bloom_filter.h"
#include "segment/fetched_bytes.h"
#include "segment/json_path.h"
#include "segment/segment_spec.h"
#include "segment/statistics.h"

namespace columnar {

class JsonCensus;
class SegmentFile;
class RowFinder;

struct ColumnSummary {
  uint64_t raw_bytes = 0;
  uint64_t stored_bytes = 0;
  std::vector<std::string> encodings;  // those that any block uses
};

struct RowIdRange {
  RowId min = 0;
  RowId max = 0;  // inclusive
};

// Reads a segment. Opening reads only the footer; a column's metadata is loaded on first use and
// kept. Damage raises an Error with kDataCorrupted, and the reader stays usable after any
// exception. It keeps no position, so any number of scans in one thread may share it.
//
// A row's "position" counts from the start of the segment, and its "row" from the start of its
// block. `column` must be below columns(), and `block` below blocks().
class SegmentReader {
 public:
  explicit SegmentReader(std::shared_ptr<ByteSource> source);
  // A reader of the same segment for another thread. It takes what it can from `fetched`, which
  // must outlive its reading, and asks the host for the rest.
  SegmentReader(const SegmentReader& original, const FetchedBytes& fetched);
  ~SegmentReader();

  // On the host: adds what reading a column of a block, or a path in it, will ask for.
  void FetchAhead(uint32_t column, uint32_t block, JsonPath path, FetchedBytes& out) const;

  // What the segment was written with, the sort keys included.
  const SegmentSpec& spec() const;
  uint32_t columns() const { return spec().kinds.size(); }
  ValueKind kind(uint32_t column) const { return spec().kinds[column]; }
  const std::vector<SortKey>& sort_keys() const { return spec().sort_keys; }

  uint32_t rows() const;
  uint32_t blocks() const;
  uint32_t FirstRow(uint32_t block) const;  // a position; FirstRow(blocks()) is rows()
  uint32_t BlockRows(uint32_t block) const;
  uint32_t BlockOf(uint32_t position) const;
  RowIdRange BlockRowIds(uint32_t block) const;

  // The result lives as long as the reader.
  const BlockStatistics& Statistics(uint32_t column, uint32_t block);

  bool HasBloomFilter(uint32_t column) const;
  // False only if the block holds no value with any of `hashes` (see BloomHashOfBytes).
  bool MayContain(uint32_t column, uint32_t block, std::span<const uint64_t> hashes);

  // Decodes a column of a block. Numbers are flat; bytes that repeat are a dictionary, whose
  // entries are all real values, but need be neither sorted, distinct nor used. In a flat bytes
  // column the entry of a NULL row is empty.
  void ReadColumn(uint32_t column, uint32_t block, Column& out);
  // The same, but only the `wanted` rows (ascending, at least one) are sure to be right, which
  // saves work when they are few. Rows keep their numbers; the others are safe to read but
  // meaningless.
  void ReadRows(uint32_t column, uint32_t block, std::span<const uint16_t> wanted, Column& out);
  // Decodes one row, as a flat column of one row: the cheapest way to fetch a single row.
  void ReadValue(uint32_t column, uint32_t block, uint32_t row, Column& out);

  // Gives, in order, every row of a bytes column that contains `needle`, and perhaps others.
  // Returns false if the block's encoding cannot tell them more quickly than ReadColumn would
  // decode it.
  bool FindSubstringCandidates(uint32_t column, uint32_t block, Needle needle,
                               Buffer<uint16_t>& rows);

  // ReadRows for a bytes column of which only a part matters. No `wanted` rows stand for all.
  // Returns false if that would be no quicker.
  bool ReadPart(uint32_t column, uint32_t block, std::span<const uint16_t> wanted, TextPart part,
                Column& out);

  // The value at `path`, which is not empty, in a jsonb column. Reads only that key where it can.
  // `wanted` is as for ReadRows, or empty for all rows.
  void ReadJsonPath(uint32_t column, uint32_t block, JsonPath path, JsonValues& out,
                    std::span<const uint16_t> wanted = {});
  // ReadColumn for a jsonb column, but the objects' values may be anything; or for a text column,
  // but it may give the outlines that DecodePatternOutlines does.
  void ReadOutlines(uint32_t column, uint32_t block, Column& out);
  // Adds the keys of these ascending `rows` of a jsonb column.
  void CountJsonKeys(uint32_t column, uint32_t block, std::span<const uint16_t> rows,
                     JsonCensus& census);
  // Whether every document of the block is a JSON object, NULLs aside.
  bool HasOnlyObjects(uint32_t column, uint32_t block);
  // Known without reading values only where the path is stored apart, or is in no row of the block.
  std::optional<JsonPathStatistics> PathStatistics(uint32_t column, uint32_t block, JsonPath path);

  void ReadRowIds(uint32_t block, Buffer<RowId>& out);
  // The position of a row, if the segment holds it.
  std::optional<uint32_t> FindRow(RowId id);
  // The positions, in the same order, of ascending `ids`; kNoPosition for those that are not here.
  static constexpr uint32_t kNoPosition = UINT32_MAX;
  void FindRows(std::span<const RowId> ids, Buffer<uint32_t>& positions);

  ColumnSummary Summary(uint32_t column) const;
  ColumnSummary RowIdSummary() const;

  // Bytes taken from the source since opening; a scan counts the difference across its calls.
  uint64_t bytes_read() const;
  // What the reader holds now. It grows as metadata is loaded.
  size_t MemoryBytes() const;

  // Reads and checks everything, and describes each problem found.
  std::vector<std::string> Verify();

 private:
  friend class SegmentWriter;

  std::unique_ptr<SegmentFile> file_;
  std::unique_ptr<RowFinder> finder_;
};

}  // namespace columnar
