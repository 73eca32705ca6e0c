#include "text/part/shape_builder.h"

#include "text/cancel_pacer.h"
#include "text/part/shape_rows.h"

namespace columnar::part {
namespace {

// In an outline a token is its flags. Unless it is a variable, its size and its text follow.
constexpr uint8_t kOutlineVariable = 0x80;
constexpr size_t kMostOutlineOverhead = 6;

// `text` lies in a Buffer.
char* PutOutlineWord(std::string_view text, uint8_t flags, char* out) {
  *out++ = static_cast<char>(flags);
  size_t size = text.size();
  for (; size >= 0x80; size >>= 7) *out++ = static_cast<char>(size | 0x80);
  *out++ = static_cast<char>(size);
  CopyWithSlack(text.data(), text.size(), out);
  return out + text.size();
}

// Gives `visit` each token's flags and text, which is empty for a variable.
template <typename Visitor>
void ForEachInOutline(std::string_view outline, Visitor visit) {
  CancelPacer pacer;
  for (ByteReader in(outline); in.remaining() > 0; pacer.Step()) {
    const uint8_t flags = in.Byte();
    visit(flags, (flags & kOutlineVariable) != 0 ? std::string_view() : in.Sized());
  }
}

}  // namespace

size_t ShapeBuilder::MemoryBytes() const {
  // A token of a shape is inverted, and may be a new term.
  constexpr size_t kBytesPerOutlineToken = 32;
  return variables_.size() + variable_count_ * 2 * sizeof(TextItem) + 2 * outlines_.MemoryBytes() +
         outline_tokens_ * kBytesPerOutlineToken + contexts_.MemoryBytes() + outline_bytes_of_rows_;
}

void ShapeBuilder::AddText(Tokenizer& tokenizer, std::string_view text, uint8_t more_flags) {
  bool is_first = true;
  tokenizer.AnyReading(text, [&](std::span<const Token> tokens) {
    if (!std::exchange(is_first, false)) AddWord(kReadingTerm);
    if (!tokens.empty()) AddTokens(tokenizer, tokens, more_flags);
    return IsRowTooLarge();
  });
}

void ShapeBuilder::AddWord(std::string_view word) {
  ByteWriter(outline_).Byte(0);
  ByteWriter(outline_).Sized(word);
}

void ShapeBuilder::AddTokens(const Tokenizer& tokenizer, std::span<const Token> tokens,
                             uint8_t more_flags) {
  const size_t text_bytes = tokens.back().end();
  char* outline = ByteWriter(outline_).Extend(text_bytes + tokens.size() * kMostOutlineOverhead);
  char* variable =
      ByteWriter(variables_)
          .Extend(text_bytes + tokens.size() * (sizeof(VariableHeader) + 1 + kQualifierBytes));
  const char* const bytes = tokenizer.TextOf({}).data();
  std::string_view previous;
  for (const Token token : tokens) {
    const std::string_view text(bytes + token.offset, token.size);
    const uint8_t flags = token.flags | more_flags;
    if (MayBeVariable(HeadOf(text), text.size())) {
      *outline++ = static_cast<char>(kOutlineVariable | (flags & Token::kJoined));
      VariableHeader header = {static_cast<uint8_t>(text.size()), static_cast<uint8_t>(text.size()),
                               flags, 0};
      CopyWithSlack(text.data(), text.size(), variable + sizeof header);
      if (token.is_joined()) variable[sizeof header + header.term_bytes++] = kJoinMark;
      if (token.is_joined() && text.size() <= kMaxQualifiedBytes) {
        WriteQualifier(previous, variable + header.size());
        header.term_bytes += kQualifierBytes;
      }
      std::memcpy(variable, &header, sizeof header);
      variable += header.size();
    } else {
      outline = PutOutlineWord(text, flags, outline);
    }
    previous = text;
  }
  outline_.resize(outline - outline_.data());
  variables_.resize(variable - variables_.data());
}

void ShapeBuilder::EndRow() {
  outline_.reserve(1);
  const uint32_t outline = outlines_.Intern(ViewOf(outline_));
  if (outline + 1 == slot_ends_.size()) AddSlotsOf(outline);
  outline_bytes_of_rows_ += outline_.size();
  outline_.clear();
  rows_.push_back({outline, next_first_variable_});
  for (const Slot slot : SlotsOf(outline)) {
    contexts_.Note(slot.context, variables_, next_first_variable_);
    next_first_variable_ += VariableHeader::At(variables_, next_first_variable_).size();
  }
  variable_count_ += SlotsOf(outline).size();
}

void ShapeBuilder::EndRowWithoutShape() {
  outline_.clear();
  variables_.resize(next_first_variable_);
  rows_.push_back({kNoShape, 0});
}

void ShapeBuilder::RepeatRow(uint32_t row) {
  rows_.push_back(rows_[row]);
  for (const Slot slot : SlotsOf(rows_[row].outline)) contexts_.NoteRepeat(slot.context);
  variable_count_ += SlotsOf(rows_[row].outline).size();
}

void ShapeBuilder::AddSlotsOf(uint32_t outline) {
  std::string_view word;
  uint32_t ordinal = 0;
  ForEachInOutline(outlines_.TermOf(outline), [&](uint8_t, std::string_view text) {
    ++outline_tokens_;
    if (text.empty()) {
      slots_.push_back({contexts_.Find(word, ordinal++), false, false});
    } else {
      word = text;
      ordinal = 0;
    }
  });
  slot_ends_.push_back(slots_.size());
}

Buffer<uint32_t> ShapeBuilder::AssignShapes(Buffer<uint32_t>& row_of_shape) {
  for (Slot& slot : slots_) {
    slot.is_steady = contexts_.IsSteady(slot.context);
    slot.splits_shapes = slot.is_steady && !contexts_.IsConstant(slot.context);
  }
  const auto places_in = [](const Buffer<uint32_t>& order) {
    Buffer<uint32_t> places(order.size());
    for (uint32_t place = 0; place < order.size(); ++place) places[order[place]] = place;
    return places;
  };
  const Buffer<uint32_t> outline_places = places_in(outlines_.SortedIds());

  TermTable shapes;
  Buffer<uint32_t> first_rows;
  Buffer<uint32_t> shape_of_row(rows_.size(), kNoShape);
  occurrences_.reserve(variable_count_);
  CancelPacer pacer;
  for (uint32_t row = 0; row < rows_.size(); ++row) {
    auto [outline, offset] = rows_[row];
    if (outline == kNoShape) continue;
    pacer.Step(SlotsOf(outline).size());
    term_.clear();
    ByteWriter(term_).Fixed(__builtin_bswap32(outline_places[outline]));
    for (const Slot slot : SlotsOf(outline)) {
      const VariableHeader& variable = VariableHeader::At(variables_, offset);
      if (!slot.is_steady) occurrences_.push_back(OccurrenceOfVariable(variables_, offset, row));
      if (slot.splits_shapes) ByteWriter(term_).Byte(variable.code);
      offset += variable.size();
    }
    shape_of_row[row] = shapes.Intern(ViewOf(term_));
    if (shape_of_row[row] == first_rows.size()) first_rows.push_back(row);
  }

  row_of_shape = shapes.SortedIds();
  const Buffer<uint32_t> shape_places = places_in(row_of_shape);
  for (uint32_t& shape : row_of_shape) shape = first_rows[shape];
  for (uint32_t& shape : shape_of_row) {
    if (shape != kNoShape) shape = shape_places[shape];
  }
  return shape_of_row;
}

void ShapeBuilder::AddShapeTo(Inverter& inverter, Row row) {
  const Slot* slot = SlotsOf(row.outline).data();
  ForEachInOutline(outlines_.TermOf(row.outline), [&](uint8_t flags, std::string_view text) {
    if (text.empty()) {
      const VariableHeader& variable = VariableHeader::At(variables_, row.first_variable);
      row.first_variable += variable.size();
      text = slot->is_steady ? variable.token() : kSlotTerm;
      if (slot++->is_steady) flags = variable.flags;
    }
    if ((flags & Token::kJoined) != 0 || text.data() == kSlotTerm.data()) {
      term_.clear();
      ByteWriter(term_).Bytes(text);
      if ((flags & Token::kJoined) != 0) term_.push_back(kJoinMark);
      text = ViewOf(term_);
    }
    inverter.AddTerm(inverter.Intern(text, flags));
  });
  inverter.EndDocument();
}

void ShapeBuilder::Write(CheckedWriter& out, ListForm form, RunEntry& run) {
  Buffer<uint32_t> row_of_shape;
  const Buffer<uint32_t> shape_of_row = AssignShapes(row_of_shape);
  WriteShapeRows(shape_of_row, row_of_shape.size(), out, run);
  TokenFilterWriter filter(run.rows);
  SortByText(occurrences_, sort_scratch_,
             [this](uint32_t offset) { return VariableHeader::At(variables_, offset).term(); });
  run.variables = WriteVariables(occurrences_, variables_, run.rows, filter, out);

  Inverter inverter;
  CancelPacer pacer;
  for (const uint32_t row : row_of_shape) {
    pacer.Step(outlines_.TermOf(rows_[row].outline).size());
    AddShapeTo(inverter, rows_[row]);
  }
  run.terms = inverter.Write(out, form, run.rows);
  for (uint32_t id = 0; id < inverter.terms().size(); ++id) {
    filter.Add(TokenOfTerm(inverter.terms().TermOf(id)));
  }
  filter.Write(out, run);
  Clear();
}

// Keeps the large buffers, which take as long to get from the system again as to fill.
void ShapeBuilder::Clear() {
  ShapeBuilder empty;
  const auto keep = [](auto& buffer, auto& into) {
    buffer.clear();
    buffer.swap(into);
  };
  keep(rows_, empty.rows_);
  keep(variables_, empty.variables_);
  keep(occurrences_, empty.occurrences_);
  keep(sort_scratch_, empty.sort_scratch_);
  *this = std::move(empty);
}

}  // namespace columnar::part
