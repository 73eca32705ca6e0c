#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ingest/formats/container_log.h"
#include "ingest/formats/entry_reader.h"

namespace columnar::ingest {

// Where a line starts.
struct Place {
  uint64_t offset = 0;
  int64_t line_number = 1;
};

// Joins the lines of one stream into entries, so that a stack trace stays with its line.
class StreamAssembler {
 public:
  // `has_time` is false if the entry had none, and the record's is not set.
  using Sink = std::function<void(LogRecord& record, bool has_time)>;

  StreamAssembler(EntryReader& reader, Calendar& calendar, Sink sink)
      : reader_(reader), calendar_(calendar), sink_(std::move(sink)) {}

  // An entry reaches the sink once the next begins. Throws a Refusal that names the line.
  void AddLine(std::string_view line, Place place);
  void AddPiece(ContainerLine piece, Place place);
  void Finish();

  // The first line that is in no finished entry.
  std::optional<Place> open_place() const { return !place_ && pieces_ ? pieces_place_ : place_; }

 private:
  void FinishPieces();
  void AddUnwrapped(std::string_view line, Place place, const ContainerLine* wrapper);
  bool BelongsToOpenEntry(std::string_view line, const LineShape& shape) const;
  void FinishEntry();

  EntryReader& reader_;
  Calendar& calendar_;
  Sink sink_;

  std::optional<ContainerLine> pieces_;
  Place pieces_place_;

  std::optional<Place> place_;  // Of the open entry, to which the rest refers.
  LogRecord record_;
  LineShape::Kind kind_ = LineShape::Kind::kText;
  bool has_time_ = false;
  bool starts_with_time_ = false;
  std::string stream_;
  std::string blank_lines_;  // Part of the entry only if more of it follows.
};

}  // namespace columnar::ingest
