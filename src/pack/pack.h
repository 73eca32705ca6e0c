#pragma once

// A pack is some thousands of a continuous view's states as compressed columns. docs/pack-format.md
// has its layout.

#include "base/column.h"
#include "pack/lanes.h"

namespace columnar {

// What a column of a pack holds. The numbers are stored.
enum class PackForm : uint8_t {
  kAbsent = 0,  // all states have the same value, which is kept elsewhere
  kIntegers = 1,
  kFloats32 = 2,
  kFloats64 = 3,
  kBytes = 4,
  kNumerics = 5,
  kTimedValues = 6,  // states of first and last
  kTimedFloats = 7,
  kSamples = 8,  // states of counter_increase
};

inline constexpr uint32_t kMostPackRows = 8192;

struct PackContents {
  Integers times;  // one for each state
  std::span<const PackForm> forms;
  std::span<const Column> columns;  // flat
  size_t row_counts;                // the column that has count(*)
  uint8_t text_encoding;
};

void EncodePack(const PackContents& contents, Buffer<char>& out);

// Raises kDataCorrupted for bytes that are no pack. They must outlive it.
class PackReader {
 public:
  PackReader(std::string_view bytes, std::span<const PackForm> forms);

  uint32_t rows() const { return rows_; }
  uint8_t text_encoding() const { return text_encoding_; }
  Integers times() { return lanes_->Read(0); }

  // Of a column that is not absent.
  void Read(size_t column, Wanted wanted, Column& out);

 private:
  struct StoredColumn {
    PackForm form;
    size_t first_lane;
    std::string_view rest;
  };

  uint32_t rows_ = 0;
  uint8_t text_encoding_ = 0;
  std::vector<StoredColumn> columns_;
  std::optional<LaneReader> lanes_;
};

}  // namespace columnar
