#pragma once

// The fixed-size structures of an index part. docs/index-format.md describes the whole.

#include <cstdint>

namespace columnar::part {

inline constexpr uint32_t kMagic = 0x54524150;  // "PART"
inline constexpr uint16_t kFormatVersion = 2;

// Small enough that "the latest matches" searches little; large enough that most repeated terms are
// stored once.
inline constexpr uint32_t kMaxRunRows = 1 << 18;

inline constexpr uint32_t kDocumentsPerPostingBlock = 128;
inline constexpr uint32_t kShapesPerGroup = 64;
// Checking this many rows costs less than opening their block does.
inline constexpr uint32_t kGranuleRows = 256;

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
inline constexpr uint16_t kHasShapes = 2;

struct RowListEntry {
  uint32_t rows;
  uint32_t bytes;
};

// A dictionary is laid out as: its terms' lists, pages, page directory.
struct DictionaryEntry {
  uint64_t offset;
  uint32_t list_bytes;
  uint32_t page_bytes;
  uint32_t directory_bytes;
  uint32_t pages;
};

// A run of whole values has only `terms`, whose documents are its rows. In a run of tokens they are
// its shapes.
struct RunEntry {
  uint64_t offset;  // of the NULL rows, which the unindexed rows follow
  uint32_t first_row;
  uint32_t rows;
  RowListEntry nulls;
  RowListEntry unindexed;
  DictionaryEntry terms;
  DictionaryEntry variables;
  uint64_t shapes_offset;
  uint64_t filter_offset;
  uint32_t shapes;
  uint32_t filter_words;
};
static_assert(sizeof(RunEntry) == 104);

// The directory is one of these for each page, and then the pages' separators.
struct PageEntry {
  uint64_t characters;     // the CharacterSet of its terms
  uint32_t page_end;       // from the first page
  uint32_t separator_end;  // from the first separator
};
static_assert(sizeof(PageEntry) == 16);

// Where a group of shapes starts, from the end of these entries.
struct ShapeGroupEntry {
  uint32_t counts_byte;
  uint32_t rows_bit;  // from the end of the counts
  // The stretch of the run that has the group's rows.
  uint32_t first_row;
  uint32_t rows;
};

struct Occurrence {
  uint32_t document;
  uint32_t position;

  bool operator<(const Occurrence& other) const {
    return document != other.document ? document < other.document : position < other.position;
  }
};

// What a dictionary's terms lead to.
enum class ListForm : uint8_t {
  kDocuments,
  kOccurrences,
  kRowsOrGranules,  // of variables
};

// What a dictionary says about a term.
struct TermInfo {
  // Of documents, rows or granules.
  uint32_t count = 0;
  // Token::kRecased and Token::kAltered, if any occurrence had them.
  uint8_t flags = 0;
  // From the start of the part when read, and of the lists when written. Bits for a variable.
  uint64_t offset = 0;

  // A term that occurs once has no postings, only this.
  bool is_single = false;
  Occurrence single{};
  uint32_t document_bytes = 0;
  uint32_t position_bytes = 0;

  // A variable's list has rows rather than granules.
  bool is_exact = false;
  // Only the start of the variable is kept, and then kCutMark.
  bool is_cut = false;
};

inline uint32_t GranulesOf(uint32_t rows) { return (rows + kGranuleRows - 1) / kGranuleRows; }

}  // namespace columnar::part
