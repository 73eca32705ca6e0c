#pragma once

#include <string_view>

#include "base/buffer.h"
#include "text/part/checked_stream.h"
#include "text/part/layout.h"
#include "text/part/term_table.h"

namespace columnar::part {

// Collects documents as a stream of term ids, and writes for each term the documents that have it.
class Inverter {
 public:
  Inverter() { document_ends_.push_back(0); }

  uint32_t documents() const { return document_ends_.size() - 1; }
  const TermTable& terms() const { return terms_; }
  // What writing now would take at its peak.
  size_t MemoryBytes() const;

  // `term` lies in a Buffer. `flags` are a token's.
  uint32_t Intern(std::string_view term, uint8_t flags);
  void AddTerm(uint32_t id) { stream_.push_back(id); }
  void EndDocument() { document_ends_.push_back(stream_.size()); }
  // Adds a document with the terms of an earlier one.
  void RepeatDocument(uint32_t document);

  // The dictionary is compressed only if it is a burden to a run of this many rows.
  DictionaryEntry Write(CheckedWriter& out, ListForm form, uint32_t run_rows);

 private:
  void Invert();

  TermTable terms_;
  Buffer<uint8_t> flags_;
  Buffer<uint32_t> stream_;
  Buffer<uint32_t> document_ends_;

  // After Invert, term i has occurrences_[term_ends_[i], term_ends_[i + 1]).
  Buffer<Occurrence> occurrences_;
  Buffer<uint32_t> term_ends_;
};

}  // namespace columnar::part
