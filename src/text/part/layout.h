#pragma once

// The fixed-size structures of an index part. docs/index-format.md describes the whole.

#include <cstdint>

namespace columnar::part {

inline constexpr uint32_t kMagic = 0x54524150;  // "PART"
inline constexpr uint16_t kFormatVersion = 1;

// Small enough that a run's hash table stays near the cache and that "the latest matches" searches
// little; large enough that most repeated terms are stored once.
inline constexpr uint32_t kMaxRunRows = 1 << 18;

inline constexpr uint32_t kRowsPerPostingBlock = 128;

// A longer value is listed as unindexed, and every search looks at the row itself. That bounds a
// builder's memory, and keeps offsets within a run in 32 bits.
inline constexpr size_t kMaxIndexedValueBytes = 8 << 20;

// The last bytes of a part, after its RunEntries.
struct Footer {
  uint64_t fingerprint;
  uint32_t runs;
  uint32_t rows;
  uint16_t flags;
  uint16_t version;
  uint32_t magic;
};
static_assert(sizeof(Footer) == 24);

inline constexpr uint16_t kHasPositions = 1;

struct RowListEntry {
  uint32_t rows;
  uint32_t bytes;
};

// A run is laid out as: NULL rows, unindexed rows, postings, dictionary pages, page directory.
struct RunEntry {
  uint64_t offset;
  uint64_t dictionary_offset;
  uint64_t directory_offset;
  uint32_t directory_bytes;
  uint32_t pages;
  uint32_t first_row;
  uint32_t rows;
  RowListEntry nulls;
  RowListEntry unindexed;
  uint64_t reserved;
};
static_assert(sizeof(RunEntry) == 64);

// The directory is one of these for each page, and then the pages' separators.
struct PageEntry {
  uint64_t characters;     // the CharacterSet of its terms
  uint32_t page_end;       // from dictionary_offset
  uint32_t separator_end;  // from the first separator
};
static_assert(sizeof(PageEntry) == 16);

struct Occurrence {
  uint32_t row;  // from the start of the run
  uint32_t position;

  bool operator<(const Occurrence& other) const {
    return row != other.row ? row < other.row : position < other.position;
  }
};

// What the dictionary says about a term.
struct TermInfo {
  uint32_t rows = 0;
  // Whether some row spelled it with a capital letter.
  bool recased = false;
  // A term that occurs once has no postings, only this.
  bool is_single = false;
  Occurrence single{};
  uint64_t offset = 0;
  uint32_t row_bytes = 0;
  uint32_t position_bytes = 0;
};

}  // namespace columnar::part
