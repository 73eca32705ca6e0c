#include "text/part/inverter.h"

#include "text/cancel_pacer.h"
#include "text/part/dictionary_writer.h"
#include "text/part/posting_encoder.h"
#include "text/token.h"

namespace columnar::part {

size_t Inverter::MemoryBytes() const {
  return stream_.size() * (sizeof(uint32_t) + sizeof(Occurrence)) + 2 * terms_.MemoryBytes();
}

uint32_t Inverter::Intern(std::string_view term, uint8_t flags) {
  const uint32_t id = terms_.Intern(term);
  if (id == flags_.size()) flags_.push_back(0);
  flags_[id] |= flags & (Token::kRecased | Token::kAltered);
  return id;
}

void Inverter::RepeatDocument(uint32_t document) {
  const uint32_t count = document_ends_[document + 1] - document_ends_[document];
  stream_.resize(stream_.size() + count);
  std::copy_n(stream_.begin() + document_ends_[document], count, stream_.end() - count);
  EndDocument();
}

// A counting sort by id. Ids are in order of appearance, so rare terms are written in sequence.
void Inverter::Invert() {
  term_ends_.assign(terms_.size() + 1, 0);
  uint32_t* const next = term_ends_.data() + 1;
  for (const uint32_t id : stream_) ++next[id];
  for (uint32_t id = 0, begin = 0, terms = terms_.size(); id < terms; ++id) {
    begin += std::exchange(next[id], begin);
  }
  occurrences_.resize(stream_.size());
  Occurrence* const occurrences = occurrences_.data();
  CancelPacer pacer;
  for (uint32_t document = 0, end = documents(); document < end; ++document) {
    const uint32_t* ids = stream_.data() + document_ends_[document];
    const uint32_t count = document_ends_[document + 1] - document_ends_[document];
    pacer.Step(count);
    for (uint32_t position = 0; position < count; ++position) {
      occurrences[next[ids[position]]++] = {document, position};
    }
  }
}

DictionaryEntry Inverter::Write(CheckedWriter& out, ListForm form, uint32_t run_rows) {
  Invert();
  const Buffer<uint32_t> ids = terms_.SortedIds();
  constexpr uint32_t kRowsPerPlainTerm = 8;
  DictionaryWriter dictionary(
      form, ids.size() > run_rows / kRowsPerPlainTerm ? Codec::kZstd : Codec::kNone);
  const uint64_t offset = out.size();
  PostingEncoder encoder;
  CancelPacer pacer;
  for (size_t i = 0; i < ids.size(); ++i) {
    // Byte order visits memory at random.
    constexpr size_t kLookAhead = 8;
    if (i + 2 * kLookAhead < ids.size()) {
      __builtin_prefetch(&term_ends_[ids[i + 2 * kLookAhead]]);
      __builtin_prefetch(&occurrences_[term_ends_[ids[i + kLookAhead]]]);
      __builtin_prefetch(terms_.TermOf(ids[i + kLookAhead]).data());
    }
    const uint32_t id = ids[i];
    const std::span<const Occurrence> occurrences(occurrences_.data() + term_ends_[id],
                                                  term_ends_[id + 1] - term_ends_[id]);
    pacer.Step(occurrences.size());
    TermInfo info{.flags = flags_[id],
                  .offset = out.size() - offset,
                  .is_single = occurrences.size() == 1,
                  .single = occurrences[0]};
    if (!info.is_single) {
      info.count = encoder.Encode(occurrences, form == ListForm::kOccurrences);
      info.document_bytes = encoder.document_bytes().size();
      info.position_bytes = encoder.position_bytes().size();
      out.Append(encoder.document_bytes());
      out.Append(encoder.position_bytes());
    }
    dictionary.Add(terms_.TermOf(id), info);
  }
  return dictionary.Finish(out, offset);
}

}  // namespace columnar::part
