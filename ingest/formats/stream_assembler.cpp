#include "ingest/formats/stream_assembler.h"

#include <algorithm>

#include "ingest/formats/continuation.h"
#include "ingest/formats/severity.h"
#include "ingest/records/ascii.h"

namespace columnar::ingest {
namespace {

// More lines than this start another entry. Java's deepest trace takes a tenth of it.
constexpr size_t kLongestJoinedEntry = size_t{1} << 20;

bool StartsWithLevel(std::string_view line) {
  TakePrefix(line, "[");
  const std::string_view word(line.begin(), std::find_if_not(line.begin(), line.end(), IsUpper));
  const bool is_whole = word.size() == line.size() || !IsLetterOrDigit(line[word.size()]);
  return is_whole && SeverityNamed(word) != 0;
}

}  // namespace

void StreamAssembler::AddLine(std::string_view line, Place place) {
  FinishPieces();
  AddUnwrapped(line, place, nullptr);
}

void StreamAssembler::AddPiece(ContainerLine piece, Place place) {
  if (pieces_ && pieces_->stream == piece.stream &&
      pieces_->text.size() + piece.text.size() <= kMostInputBytes) {
    pieces_->text += piece.text;
    if (!piece.is_partial) FinishPieces();
    return;
  }
  FinishPieces();
  if (!piece.is_partial) return AddUnwrapped(piece.text, place, &piece);
  pieces_ = std::move(piece);
  pieces_place_ = place;
}

void StreamAssembler::FinishPieces() {
  if (pieces_) AddUnwrapped(pieces_->text, pieces_place_, &*pieces_);
  pieces_.reset();
}

bool StreamAssembler::BelongsToOpenEntry(std::string_view line, const LineShape& shape) const {
  using Kind = LineShape::Kind;
  if (reader_.format() == Format::kLines || kind_ == Kind::kJson || shape.time || shape.access ||
      record_.body.size() + blank_lines_.size() > kLongestJoinedEntry) {
    return false;
  }
  if (shape.kind != Kind::kText && Indentation(line) == 0 && !IsPartOfTrace(line) &&
      (shape.kind == Kind::kJson || !starts_with_time_)) {
    return false;
  }
  if (!starts_with_time_) return Continues(record_.body, line);
  // java.util.logging puts the level on the line after the time.
  return !StartsWithLevel(line) || record_.severity_number == 0;
}

void StreamAssembler::AddUnwrapped(std::string_view line, Place place,
                                   const ContainerLine* wrapper) {
  if (Trimmed(line).empty() && reader_.format() != Format::kLines) {
    if (place_ && blank_lines_.size() <= kLongestJoinedEntry) (blank_lines_ += '\n') += line;
    return;
  }
  LineShape shape = reader_.ShapeOf(line);
  const std::string_view stream = wrapper != nullptr ? std::string_view(wrapper->stream) : "";
  if (place_ && stream == stream_ && BelongsToOpenEntry(line, shape)) {
    if (StartsWithLevel(line)) OfferSeverity(record_, FindSeverity(line, 0));
    ((record_.body += blank_lines_) += '\n') += line;
    blank_lines_.clear();
    return;
  }
  const bool uses_parser = place_ && kind_ == LineShape::Kind::kText && record_.body.ends_with('}');
  FinishEntry();
  if (uses_parser) shape = reader_.ShapeOf(line);

  record_.Reset({});
  record_.line_number = place.line_number;
  std::optional<Instant> time;
  try {
    time = EntryReader::Read(line, shape, wrapper != nullptr ? nullptr : &calendar_, record_);
  } catch (const AmbiguousTime& problem) {
    throw Refusal("line " + std::to_string(place.line_number) + ": " + problem.what());
  }
  if (wrapper != nullptr) {
    time = wrapper->time;
    record_.attributes.Text("log.iostream", stream);
    if (!wrapper->labels.empty()) record_.attributes.Json("attrs", wrapper->labels);
  }
  record_.time = time.value_or(Instant{});
  has_time_ = time.has_value();
  starts_with_time_ = shape.kind == LineShape::Kind::kText && shape.time;
  kind_ = shape.kind;
  stream_ = stream;
  place_ = place;
}

void StreamAssembler::FinishEntry() {
  if (!place_) return;
  // An object that was printed over several lines.
  if (kind_ == LineShape::Kind::kText && record_.body.starts_with('{') &&
      record_.body.ends_with("\n}")) {
    const std::string text = record_.body;
    const LineShape shape = reader_.ShapeOf(text);
    const std::optional<Instant> time =
        shape.json ? EntryReader::Read(text, shape, has_time_ ? nullptr : &calendar_, record_)
                   : std::nullopt;
    record_.time = time.value_or(record_.time);
    has_time_ |= time.has_value();
  }
  place_.reset();
  blank_lines_.clear();
  sink_(record_, has_time_);
}

void StreamAssembler::Finish() {
  FinishPieces();
  FinishEntry();
}

}  // namespace columnar::ingest
