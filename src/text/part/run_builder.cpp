#include "text/part/run_builder.h"

#include <array>

#include "base/cancel.h"
#include "text/part/dictionary_writer.h"

namespace columnar::part {

size_t RunBuilder::MemoryBytes() const {
  // Up to four hash slots, two sort entries, a dictionary entry and a few counters.
  constexpr size_t kBytesPerTerm = 120;
  return tokens_.size() * (sizeof(uint32_t) + sizeof(Occurrence)) + terms_.size() * kBytesPerTerm +
         terms_.text_bytes() * 2;
}

void RunBuilder::AddListedRow(Buffer<Occurrence>& list) {
  list.push_back({rows(), 0});
  row_ends_.push_back(tokens_.size());
}

void RunBuilder::AddTokens(const Tokenizer& tokenizer, std::span<const Token> tokens) {
  tokens_.resize(tokens_.size() + tokens.size());
  uint32_t* ids = tokens_.end() - tokens.size();
  std::array<TermTable::Key, 64> keys;
  while (!tokens.empty()) {
    const size_t count = std::min(tokens.size(), keys.size());
    for (size_t i = 0; i < count; ++i) keys[i] = terms_.Prepare(tokenizer.TextOf(tokens[i]));
    for (size_t i = 0; i < count; ++i) {
      *ids++ =
          terms_.Intern(tokenizer.TextOf(tokens[i]), keys[i]) | tokens[i].recased * kRecasedBit;
    }
    tokens = tokens.subspan(count);
  }
  row_ends_.push_back(tokens_.size());
}

void RunBuilder::AddTerm(std::string_view term) {
  tokens_.push_back(terms_.Intern(term, terms_.Prepare(term)));
  row_ends_.push_back(tokens_.size());
}

void RunBuilder::RepeatRow(uint32_t row) {
  const uint32_t count = row_ends_[row + 1] - row_ends_[row];
  tokens_.resize(tokens_.size() + count);
  std::copy_n(tokens_.begin() + row_ends_[row], count, tokens_.end() - count);
  row_ends_.push_back(tokens_.size());
}

RunEntry RunBuilder::Write(CheckedWriter& out, bool with_positions) {
  RunEntry run{};
  run.offset = out.size();
  run.rows = rows();
  run.nulls = WriteRowList(null_rows_, out);
  run.unindexed = WriteRowList(unindexed_rows_, out);
  Invert();
  WriteTerms(out, with_positions, run);

  terms_.Clear();
  tokens_.clear();
  row_ends_.resize(1);
  null_rows_.clear();
  unindexed_rows_.clear();
  return run;
}

RowListEntry RunBuilder::WriteRowList(const Buffer<Occurrence>& list, CheckedWriter& out) {
  if (list.empty()) return {};
  const uint32_t rows = encoder_.Encode({list.data(), list.size()}, /*with_positions=*/false);
  out.Append(encoder_.row_bytes());
  return {rows, static_cast<uint32_t>(encoder_.row_bytes().size())};
}

// A counting sort by id. Ids are in order of appearance, so rare terms are written in sequence.
void RunBuilder::Invert() {
  term_ends_.assign(terms_.size() + 1, 0);
  recased_.assign(terms_.size(), 0);
  uint32_t* const next = term_ends_.data() + 1;
  uint8_t* const recased = recased_.data();
  for (const uint32_t token : tokens_) {
    ++next[token & ~kRecasedBit];
    recased[token & ~kRecasedBit] |= token >> 31;
  }
  for (uint32_t id = 0, begin = 0, terms = terms_.size(); id < terms; ++id) {
    begin += std::exchange(next[id], begin);
  }
  CheckForCancel();

  occurrences_.resize(tokens_.size());
  Occurrence* const occurrences = occurrences_.data();
  for (uint32_t row = 0, row_count = rows(); row < row_count; ++row) {
    const uint32_t* tokens = tokens_.data() + row_ends_[row];
    const uint32_t count = row_ends_[row + 1] - row_ends_[row];
    for (uint32_t position = 0; position < count; ++position) {
      occurrences[next[tokens[position] & ~kRecasedBit]++] = {row, position};
    }
  }
}

void RunBuilder::WriteTerms(CheckedWriter& out, bool with_positions, RunEntry& run) {
  const Buffer<uint32_t> ids = terms_.SortedIds();
  DictionaryWriter dictionary(with_positions);
  for (size_t i = 0; i < ids.size(); ++i) {
    if (i % 4096 == 0) CheckForCancel();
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
    TermInfo info{.recased = recased_[id] != 0,
                  .is_single = occurrences.size() == 1,
                  .single = occurrences[0],
                  .offset = out.size()};
    if (!info.is_single) {
      info.rows = encoder_.Encode(occurrences, with_positions);
      info.row_bytes = encoder_.row_bytes().size();
      info.position_bytes = encoder_.position_bytes().size();
      out.Append(encoder_.row_bytes());
      out.Append(encoder_.position_bytes());
    }
    dictionary.Add(terms_.TermOf(id), info);
  }
  dictionary.Finish(out, run);
}

}  // namespace columnar::part
