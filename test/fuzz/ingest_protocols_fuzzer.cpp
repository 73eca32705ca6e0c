// Any body gives rows that PostgreSQL can take, or a refusal. The first byte picks the decoder.

#include "fuzz/ingest_checks.h"
#include "ingest/protocols/elasticsearch.h"
#include "ingest/protocols/json_lines.h"
#include "ingest/protocols/loki.h"
#include "ingest/protocols/otlp.h"
#include "ingest/protocols/remote_read.h"
#include "ingest/protocols/remote_write.h"
#include "ingest/records/log_record.h"
#include "ingest/records/span_record.h"
#include "ingest/streams/decompress.h"

namespace columnar::ingest {
namespace {

void DecodeAs(char decoder, std::string_view body, Batch& batch) {
  constexpr Instant kNow{1'772'366'400 * kMicrosInSecond};
  switch (decoder) {
    case 'l':
    case 't':
    case 'm':
      return DecodeOtlp(body, false, kNow, batch);
    case 'L':
    case 'T':
    case 'M':
      // Also the protobuf that it stands for, damaged: mutation rarely finds that deep by itself.
      DecodeOtlp(body, true, kNow, batch);
      if (std::string protobuf = OtlpJsonToProtobuf(body, batch.signal, batch.rejections);
          !protobuf.empty()) {
        const size_t hash = std::hash<std::string_view>()(body);
        protobuf[hash % protobuf.size()] = static_cast<char>(hash >> 32);
        DecodeOtlp(protobuf, false, kNow, batch);
      }
      return;
    case 'w':
      return DecodeRemoteWrite(body, batch);
    case 'r':
      DecodeReadRequest(body);
      return;
    case 'k':
      return DecodeLokiProtobuf(body, kNow, batch);
    case 'K':
      return DecodeLokiJson(body, kNow, batch);
    case 'B':
      BulkRequest(body, "index", kNow, batch).Response(batch);
      return;
    case 's':
      SnappyDecompressed(body);
      return;
    case 'z':
      Decompressed(CompressionOf(body).value_or(Compression::kGzip), body);
      return;
    default:
      return DecodeJsonLines(body, "service", kNow, batch);
  }
}

}  // namespace
}  // namespace columnar::ingest

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace columnar::ingest;
  if (size == 0) return 0;
  const char decoder = data[0];
  Batch batch(decoder == 't' || decoder == 'T'   ? Signal::kTraces
              : decoder == 'm' || decoder == 'M' ? Signal::kMetrics
                                                 : Signal::kLogs);
  try {
    DecodeAs(decoder, {data + 1, size - 1}, batch);
  } catch (const Refusal&) {
    return 0;
  }
  CheckRows(batch.rows, batch.signal == Signal::kTraces ? SpanColumns() : LogColumns());
  CheckRows(batch.samples.ToRows(std::vector<int64_t>(batch.samples.series_count())),
            SampleColumns());
  for (size_t series = 0; series < batch.samples.series_count(); ++series) {
    const SeriesDescription description = batch.samples.Describe(series);
    if (description.name.empty() || !JsonParser(1).TryParse(description.labels)) std::abort();
  }
  return 0;
}
