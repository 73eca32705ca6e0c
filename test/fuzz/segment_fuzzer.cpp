// A damaged segment must be read or reported, and damaged jsonb must be stored as it is.

#include <cstdlib>
#include <functional>

#include "base/memory_stream.h"
#include "fuzz/damage.h"
#include "segment/segment_file.h"
#include "segment/segment_reader.h"
#include "segment/segment_writer.h"
#include "unit/random_documents.h"

// Replaces the library's hash, so that every checksum matches and damage reaches the parsers.
extern "C" uint64_t XXH3_64bits_withSeed(const void*, size_t, uint64_t) { return 0; }

namespace columnar::test {
namespace {

// With enough blocks of scattered ids for an id index. Only the first is large.
std::shared_ptr<MemoryStream> SegmentOf(const Column& documents, uint32_t blocks) {
  Random random(1);
  SegmentSpec spec;
  spec.kinds = {ValueKind::kJsonb, ValueKind::kInteger};
  spec.compression.codec = Codec::kNone;
  spec.bloom_columns = {1};
  spec.sort_keys = {{1}};
  auto stream = std::make_shared<MemoryStream>();
  SegmentWriter writer(spec, *stream);
  for (uint32_t i = 0; i < blocks; ++i) {
    RowBatch block;
    block.columns.resize(2);
    block.columns[0].kind = ValueKind::kJsonb;
    for (uint32_t row = 0; row < (i == 0 ? documents.rows : 2); ++row) {
      block.ids.push_back(i + (row == 1 ? 9000 : row * blocks));
      if (i == 0) {
        block.columns[0].AppendFrom(documents, row);
      } else {
        block.columns[0].AppendNull();
      }
    }
    block.columns[1] = RandomColumn(random, ValueKind::kInteger, block.rows());
    writer.Append(block);
  }
  writer.Finish();
  return stream;
}

void AllowDamage(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.sqlstate() != sqlstate::kDataCorrupted &&
        error.sqlstate() != sqlstate::kFeatureNotSupported)
      throw;
  }
}

// Such a claim is possible, but the fuzzer would take the memory it needs for a fault.
bool ClaimsLargeValues(SegmentFile file) {
  for (uint32_t column = 0; column < file.id_column(); ++column) {
    for (const ColumnBlock& block : file.BlocksOf(column)) {
      if (block.raw_bytes > kBlockBytes) return true;
    }
  }
  return false;
}

void ReadEveryWay(const std::shared_ptr<MemoryStream>& stream) {
  if (ClaimsLargeValues(SegmentFile(stream))) return;
  SegmentReader reader(stream);
  reader.Verify();
  Buffer<uint32_t> positions;
  AllowDamage([&] { reader.FindRow(9003); });
  AllowDamage([&] { reader.FindRows(std::vector<RowId>{0, 5, 9001}, positions); });
  if (reader.columns() == 0 || reader.blocks() == 0 || reader.kind(0) != ValueKind::kJsonb) return;
  const uint16_t row = reader.BlockRows(0) / 2;
  const std::vector<std::string> paths[] = {{"n"}, {"text"}, {"any"}, {"any", "n"}, {"rare1"}};
  JsonValues values;
  for (const auto& path : paths) {
    AllowDamage([&] { reader.PathStatistics(0, 0, path); });
    AllowDamage([&] { reader.ReadJsonPath(0, 0, path, values); });
    AllowDamage([&] { reader.ReadJsonPath(0, 0, path, values, {&row, 1}); });
  }
  reader.ReadValue(0, 0, row, values.column);
}

void FuzzSegment(uint8_t mode, std::string_view edits) {
  static const Column documents = [] {
    Random random(2);
    return RandomDocuments(random, 70, 7);
  }();
  static const std::shared_ptr<MemoryStream> sound = SegmentOf(documents, 12);
  if (mode % 4 != 0) {
    const auto stream = std::make_shared<MemoryStream>(*sound);
    ApplyDamage(edits, stream->bytes());
    return AllowDamage([&] { ReadEveryWay(stream); });
  }
  Column damaged = documents;
  ApplyDamage(edits, damaged.bytes);
  Column read;
  SegmentReader(SegmentOf(damaged, 1)).ReadColumn(0, 0, read);
  if (Show(read) != Show(damaged)) std::abort();
}

}  // namespace
}  // namespace columnar::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  columnar::test::FuzzSegment(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
