#pragma once

// An index from row id to block, for segments whose sort order scatters ids so widely that the
// blocks' id ranges rule out little. It is pages of ascending ids, each id with its block.

#include <optional>
#include <span>
#include <vector>

#include "base/byte_stream.h"
#include "segment/segment_file.h"

namespace columnar {

class IdIndexWriter {
 public:
  // Takes each block's ids as they are stored, which is about a byte a row.
  void AddBlock(std::string_view encoded_ids);

  // Writes the index and returns its directory, or an empty chunk if the segment needs none.
  Chunk Finish(std::span<const ColumnBlock> id_blocks, std::span<const uint32_t> first_rows,
               ByteSink& sink) const;

 private:
  Buffer<char> encoded_ids_;
};

class IdIndex {
 public:
  static constexpr uint32_t kNoBlock = UINT32_MAX;

  explicit IdIndex(SegmentFile& file);

  // Quickest for ascending ids.
  uint32_t BlockOf(RowId id);

  // Reads every page, and raises kDataCorrupted if one is damaged.
  void Check();

  size_t MemoryBytes() const;

 private:
  struct Page {
    RowId first_id;
    uint32_t size;
    Chunk chunk;
  };

  void Load(size_t page);

  SegmentFile& file_;
  std::vector<Page> pages_;
  std::optional<size_t> loaded_page_;
  Buffer<int64_t> ids_;
  Buffer<int64_t> blocks_;
};

}  // namespace columnar
