#include "ingest/formats/entry_assembler.h"

#include <algorithm>

namespace columnar::ingest {
namespace {

// Ends the entry of a stream that has gone quiet, since a loader keeps all that follows its start.
constexpr size_t kMostBytesWithinEntry = size_t{1} << 20;

int64_t OpenLineOf(const StreamAssembler& entries) {
  return entries.open_place().value_or(Place{0, INT64_MAX}).line_number;
}

}  // namespace

EntryAssembler::EntryAssembler(EntryReader& reader, Calendar& calendar,
                               const StreamAssembler::Sink& sink)
    : reader_(reader),
      streams_{
          {{{reader, calendar, sink}}, {{reader, calendar, sink}}, {{reader, calendar, sink}}}} {}

void EntryAssembler::Resume(int64_t last_line, std::vector<int64_t> open_lines) {
  last_known_line_ = last_line;
  open_lines_ = std::move(open_lines);
}

void EntryAssembler::Add(std::string_view line, Place place) {
  std::optional<ContainerLine> piece;
  if (reader_.Allows(Format::kContainer)) piece = ContainerLine::Parse(line, reader_.parser());
  Stream& own = streams_[piece && piece->stream == "stdout"   ? 0
                         : piece && piece->stream == "stderr" ? 1
                                                              : 2];
  for (Stream& other : streams_) {
    if (&other == &own || !other.entries.open_place()) continue;
    other.bytes_of_others += line.size() + 1;
    if (other.bytes_of_others > kMostBytesWithinEntry) other.entries.Finish();
  }
  // The last line may have been cut short then.
  own.has_resumed = own.has_resumed || place.line_number >= last_known_line_ ||
                    std::ranges::count(open_lines_, place.line_number) > 0;
  if (!own.has_resumed) return;

  const int64_t open_line = OpenLineOf(own.entries);
  if (piece) {
    own.entries.AddPiece(std::move(*piece), place);
  } else {
    own.entries.AddLine(line, place);
  }
  if (OpenLineOf(own.entries) != open_line) own.bytes_of_others = 0;
}

void EntryAssembler::Finish() {
  const auto open_line = [](const Stream& stream) { return OpenLineOf(stream.entries); };
  while (open_place()) std::ranges::min_element(streams_, {}, open_line)->entries.Finish();
}

std::optional<Place> EntryAssembler::open_place() const {
  const auto open_line = [](const Stream& stream) { return OpenLineOf(stream.entries); };
  return std::ranges::min_element(streams_, {}, open_line)->entries.open_place();
}

}  // namespace columnar::ingest
