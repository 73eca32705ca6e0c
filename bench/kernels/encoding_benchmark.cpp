// Each encoding, on a block of the data that it is meant for; then shredding, filters and sorting.

#include <benchmark/benchmark.h>

#include "base/memory_stream.h"
#include "encoding/column_encoding.h"
#include "segment/row_sorter.h"
#include "segment/segment_reader.h"
#include "segment/segment_writer.h"
#include "unit/encoding_samples.h"
#include "unit/random_documents.h"

namespace columnar::test {
namespace {

template <typename Step>
void MeasureBlock(benchmark::State& state, Step step) {
  while (state.KeepRunning()) {
    step();
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * kBlockRows);
}

enum class EncodingStep { kEncode, kDecode, kDecodeOneRow };

void MeasureEncoding(benchmark::State& state, const EncodingSample& sample, EncodingStep step) {
  Random random(1);
  const Column column = sample.Make(random, kBlockRows);
  Buffer<char> bytes;
  const auto encode = [&] {
    bytes.clear();
    Encoder out(bytes, {});
    EncodeColumn(column, out);
  };
  encode();
  state.counters["bits_a_row"] = 8.0 * static_cast<double>(bytes.size()) / kBlockRows;
  if (step == EncodingStep::kEncode) return MeasureBlock(state, encode);
  const uint16_t row = kBlockRows / 2;
  const Wanted wanted = step == EncodingStep::kDecode ? Wanted::All() : Wanted({&row, 1});
  Column decoded;
  MeasureBlock(state, [&] {
    ByteReader in(ViewOf(bytes));
    DecodeColumn(in, sample.kind, kBlockRows, wanted, decoded);
  });
}

[[maybe_unused]] const bool kEncodingsRegistered = [] {
  for (const EncodingSample& sample : kEncodingSamples) {
    for (const auto& [name, step] : {std::pair{"Encode", EncodingStep::kEncode},
                                     {"Decode", EncodingStep::kDecode},
                                     {"DecodeOneRow", EncodingStep::kDecodeOneRow}}) {
      benchmark::RegisterBenchmark(Format("%s/%s", name, sample.name).c_str(), MeasureEncoding,
                                   sample, step);
    }
  }
  return true;
}();

RowBatch BlockOfColumn(Column column) {
  RowBatch block;
  while (block.rows() < column.rows) block.ids.push_back(block.rows());
  block.columns.push_back(std::move(column));
  return block;
}

RowBatch BlockOfDocuments() {
  Random random(1);
  return BlockOfColumn(RandomDocuments(random, kBlockRows, 0));
}

RowBatch BlockOfRandomIntegers() {
  Random random(1);
  Column column;
  while (column.rows < kBlockRows) column.AppendInteger(Below(random, int64_t{1} << 32));
  return BlockOfColumn(std::move(column));
}

std::shared_ptr<MemoryStream> WriteDocumentBlock(const RowBatch& block) {
  SegmentSpec spec;
  spec.kinds = {ValueKind::kJsonb};
  auto stream = std::make_shared<MemoryStream>();
  SegmentWriter writer(spec, *stream);
  writer.Append(block);
  writer.Finish();
  return stream;
}

void ShredDocuments(benchmark::State& state) {
  const RowBatch block = BlockOfDocuments();
  MeasureBlock(state, [&] { WriteDocumentBlock(block); });
}
BENCHMARK(ShredDocuments);

void AssembleDocuments(benchmark::State& state) {
  SegmentReader reader(WriteDocumentBlock(BlockOfDocuments()));
  Column documents;
  MeasureBlock(state, [&] { reader.ReadColumn(0, 0, documents); });
}
BENCHMARK(AssembleDocuments);

void ReadShreddedKey(benchmark::State& state) {
  SegmentReader reader(WriteDocumentBlock(BlockOfDocuments()));
  const std::string key = "text";
  JsonValues values;
  MeasureBlock(state, [&] { reader.ReadJsonPath(0, 0, {&key, 1}, values); });
}
BENCHMARK(ReadShreddedKey);

void BuildIntegerBloomFilter(benchmark::State& state) {
  const RowBatch block = BlockOfRandomIntegers();
  MeasureBlock(state, [&] {
    Buffer<char> filter;
    BuildBloomFilter(block.columns[0], filter);
  });
}
BENCHMARK(BuildIntegerBloomFilter);

void SortRowsByInteger(benchmark::State& state) {
  const RowBatch block = BlockOfRandomIntegers();
  const SortKey key;
  MeasureBlock(state, [&] { benchmark::DoNotOptimize(SortRows(block, {&key, 1})); });
}
BENCHMARK(SortRowsByInteger);

}  // namespace
}  // namespace columnar::test
