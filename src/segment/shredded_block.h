#pragma once

#include <functional>
#include <optional>

#include "segment/json_path.h"
#include "segment/shredded_layout.h"

namespace columnar {

class JsonCensus;

// Reads what TryShredDocuments wrote, fetching only the subcolumns that it needs. Results hold just
// the wanted rows.
class ShreddedBlock {
 public:
  // Gives the checked bytes of a chunk, whose offset counts from the directory's end.
  using ChunkReader = std::function<Buffer<char>(Chunk)>;

  ShreddedBlock(Buffer<char> directory, uint32_t rows, uint32_t max_decoded_bytes,
                ChunkReader read);

  void ReadDocuments(Wanted wanted, Column& out);
  // The same for all rows, but the values of the keys at the top may be null.
  void ReadOutlines(Column& out);
  void ReadPath(JsonPath path, Wanted wanted, JsonValues& out);
  std::optional<JsonPathStatistics> PathStatistics(JsonPath path) const;
  // Decodes only the values that have keys which are no nodes. `rows` ascend.
  void CountKeys(std::span<const uint16_t> rows, JsonCensus& census);
  // Those that ReadPath may read.
  std::vector<Chunk> ChunksOf(JsonPath path) const;

 private:
  class Assembler;
  struct NodeValues;

  // The last node on `path` that holds all there is of it. Leaves the other steps in `path`.
  const ShreddedNode& Descend(JsonPath& path) const;
  void ReadTagsOfShapes(const ShreddedNode& node, ByteReader& in, Buffer<uint8_t>& out) const;
  const Buffer<uint16_t>& ShapeCodes();
  void ReadTags(const ShreddedNode& node, ByteReader& in, Buffer<uint8_t>& out);
  void ReadNode(const ShreddedNode& node, Wanted wanted, NodeValues& out);
  // The values that have `tag`, and NULL in the other rows.
  void ReadTagged(const ShreddedNode& node, JsonTag tag, Wanted wanted, Column& out);

  Buffer<char> directory_bytes_;
  ShreddedDirectory directory_;
  uint32_t rows_;
  uint32_t max_decoded_bytes_;
  ChunkReader read_;
  Buffer<uint16_t> shape_codes_;  // empty until needed
};

}  // namespace columnar
