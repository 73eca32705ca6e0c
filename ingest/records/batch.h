#pragma once

#include <vector>

#include "ingest/records/copy_rows.h"
#include "ingest/records/refusal.h"
#include "ingest/records/samples.h"

namespace columnar::ingest {

enum class Signal : uint8_t { kLogs, kTraces, kMetrics };

// What one request asks to store.
struct Batch {
  explicit Batch(Signal of) : signal(of) {}

  size_t size() const { return signal == Signal::kMetrics ? samples.size() : rows.size(); }
  size_t stored() const { return size() - refused_rows.size(); }
  size_t bytes() const { return rows.bytes() + samples.bytes(); }

  Signal signal;
  CopyRows rows;  // Of logs or spans.
  Samples samples;
  Rejections rejections;
  // In order, those that the table did not take. They count among the rejections too.
  std::vector<size_t> refused_rows;
};

}  // namespace columnar::ingest
