#pragma once

// A bloom filter of a run's longer tokens, so that the search for an id passes most runs by after
// reading one word.

#include <string_view>

#include "base/buffer.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"

namespace columnar::part {

class TokenFilterWriter {
 public:
  // A short run's dictionaries are as quick to ask, so it gets no filter.
  explicit TokenFilterWriter(uint32_t run_rows);

  void Add(std::string_view token);
  // Fills in the run's filter fields.
  void Write(CheckedWriter& out, RunEntry& run) const;

 private:
  bool is_wanted_;
  Buffer<uint64_t> hashes_;
};

bool RunMayHaveToken(CheckedSource& source, const RunEntry& run, std::string_view token);

}  // namespace columnar::part
