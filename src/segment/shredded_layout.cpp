#include "segment/shredded_layout.h"

namespace columnar {

void WriteShreddedDirectory(const ShreddedDirectory& directory, ByteWriter& out) {
  out.Varint(directory.shapes);
  WriteChunk(directory.shape_codes, 0, out);
  uint64_t end = directory.shape_codes.end();
  for (const ShreddedNode& node : directory.nodes) {
    out.Sized(node.key);
    out.Varint(node.tags);
    out.Varint(node.children);
    WriteChunk(node.values, end, out);
    out.Sized(node.statistics);
    end = node.values.end();
  }
}

ShreddedDirectory ReadShreddedDirectory(ByteReader& in, uint32_t rows) {
  ShreddedDirectory directory;
  directory.shapes = in.VarintUpTo(rows);
  CheckIntact(directory.shapes > 0, "Documents have no shape.");
  directory.shape_codes = ReadChunk(in, 0);
  uint64_t end = directory.shape_codes.end();
  size_t announced = 1;
  size_t level_end = 1;
  for (uint32_t depth = 0; directory.nodes.size() < announced;) {
    if (directory.nodes.size() == level_end) {
      level_end = announced;
      CheckIntact(++depth <= kMaxShreddedDepth, "Keys are nested too deeply.");
    }
    ShreddedNode& node = directory.nodes.emplace_back();
    node.key = in.Sized();
    node.tags = in.VarintUpTo((1 << kJsonTags) - 1);
    node.first_child = announced;
    node.children = in.VarintUpTo(in.remaining());
    node.values = ReadChunk(in, end);
    node.statistics = in.Sized();
    end = node.values.end();
    announced += node.children;
    CheckIntact(node.tags != 0 && announced - directory.nodes.size() <= in.remaining(),
                "A key's description is impossible.");
  }
  in.ExpectEnd();
  return directory;
}

}  // namespace columnar
