#include "ingest/protocols/remote_write.h"

#include "ingest/protocols/protobuf.h"

namespace columnar::ingest {
namespace {

Label ReadLabel(std::string_view message) {
  Label label;
  for (Fields fields(message); fields.Next();) {
    if (fields.key() == Delimited(1)) label.name = fields.bytes();
    if (fields.key() == Delimited(2)) label.value = fields.bytes();
  }
  return label;
}

void AddSample(std::string_view message, Batch& batch) {
  double value = 0;
  int64_t millis = 0;
  for (Fields fields(message); fields.Next();) {
    if (fields.key() == Fixed64(1)) value = fields.real();
    if (fields.key() == Varint(2)) millis = fields.signed_number();
  }
  if (millis < kEarliestMicros / 1000 || millis > kLatestMicros / 1000) {
    batch.rejections.Add("a sample's time is not in the years 1 to 9999");
  } else {
    batch.samples.Add(millis * 1000, value);
  }
}

}  // namespace

void DecodeRemoteWrite(std::string_view protobuf, Batch& batch) {
  std::vector<Label> labels;
  std::vector<std::string_view> samples;
  ForEachField(protobuf, 1, [&](std::string_view series) {
    labels.clear();
    samples.clear();
    for (Fields fields(series); fields.Next();) {
      CheckDecodedSize((labels.size() + samples.size()) * sizeof(Label));
      if (fields.key() == Delimited(1)) labels.push_back(ReadLabel(fields.bytes()));
      if (fields.key() == Delimited(2)) samples.push_back(fields.bytes());
      if (fields.key() == Delimited(4)) {
        batch.rejections.Add("native histograms are not stored: turn send_native_histograms off");
      }
    }
    if (samples.empty()) return;
    try {
      batch.samples.BeginSeries(labels);
    } catch (const BadRecord& bad) {
      return batch.rejections.Add(bad.what(), std::ssize(samples));
    }
    for (const std::string_view sample : samples) AddSample(sample, batch);
  });
}

}  // namespace columnar::ingest
