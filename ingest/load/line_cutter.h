#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ingest/formats/entry_assembler.h"
#include "ingest/streams/byte_source.h"

namespace columnar::ingest {

// Cuts text into lines at LF and CRLF. It keeps the text until it is released.
class LineCutter {
 public:
  struct Line {
    std::string_view text;  // Valid until the next Fill or Release.
    Place place;
  };

  LineCutter(Place start, bool also_cuts_at_cr)
      : also_cuts_at_cr_(also_cuts_at_cr),
        kept_from_(start.offset),
        next_(start),
        searched_(start.offset) {}

  // Whether a file that starts so has the line ends of old Macs.
  static bool HasOnlyCr(std::string_view start);

  // Returns false at the end. Throws a Refusal for a line that is too long.
  bool Fill(ByteSource& source);
  std::optional<Line> Next();
  // The last line, if it has no end.
  std::optional<Line> TakeRest();

  Place next_place() const { return next_; }
  uint64_t end_offset() const { return kept_from_ + text_.size(); }
  // What is kept before the offset, which must not be past the next line's start.
  std::string_view KeptBefore(uint64_t offset) const {
    return std::string_view(text_).substr(0, offset - kept_from_);
  }
  void Release(uint64_t offset);

 private:
  Line Take(size_t end, size_t next);

  bool also_cuts_at_cr_;
  std::string text_;
  uint64_t kept_from_;
  Place next_;
  uint64_t searched_;
};

}  // namespace columnar::ingest
