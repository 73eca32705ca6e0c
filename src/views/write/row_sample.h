#pragma once

// Hashes of a few whole rows of a partition, by which a copy of it is recognised. States cannot do
// that: other rows may well have the same keys and counts.

#include <array>
#include <span>

#include "views/continuous_view.h"

namespace columnar::views {

struct RowSample {
  // Each is stored in a mark, and every read scans the marks.
  static constexpr int kMostRows = 16;

  std::array<uint64_t, kMostRows> hashes{};  // distinct
  int count = 0;

  // These read under the active snapshot, and only from the two ends of the partition, so that they
  // cost the same however large it is.
  static RowSample Of(const ContinuousView& view, Oid partition);

  struct Sighting {
    uint32_t* found;   // for each sample, a bit for each hash
    bool is_complete;  // every row was looked at
  };
  // For all at once, since a default partition is in the place of every dropped one.
  static Sighting LookFor(std::span<const RowSample> samples, const ContinuousView& view,
                          Oid partition, int64_t rows_at_each_end);

  char* Encode() const;
  // Reads as many hashes as `*text` begins with, and moves it past them.
  static RowSample Decode(char** text);
};

}  // namespace columnar::views
