#pragma once

#include <array>
#include <vector>

#include "ingest/formats/stream_assembler.h"

namespace columnar::ingest {

// Joins the lines of a log into entries. In a container's, those of stdout and stderr are mixed.
class EntryAssembler {
 public:
  EntryAssembler(EntryReader& reader, Calendar& calendar, const StreamAssembler::Sink& sink);

  // For lines that start at an earlier open_place(). Up to `last_line`, they were added then too,
  // and only the entries that begin at `open_lines` were not finished.
  void Resume(int64_t last_line, std::vector<int64_t> open_lines);

  // An entry reaches the sink once the next of its stream begins. Throws a Refusal that names the
  // line.
  void Add(std::string_view line, Place place);
  void Finish();

  // The first line that is in no finished entry.
  std::optional<Place> open_place() const;

 private:
  struct Stream {
    StreamAssembler entries;
    size_t bytes_of_others = 0;  // Since its open place.
    bool has_resumed = false;
  };

  EntryReader& reader_;
  std::array<Stream, 3> streams_;  // stdout, stderr, and all other lines.
  int64_t last_known_line_ = 0;
  std::vector<int64_t> open_lines_;
};

}  // namespace columnar::ingest
