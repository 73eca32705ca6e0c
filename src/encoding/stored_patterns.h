#pragma once

#include <string_view>
#include <vector>

#include "encoding/pattern_strings.h"

namespace columnar {

struct StoredField {
  std::string_view before;  // constant text
  FieldForm form;
  ByteReader values;
  uint32_t first_word = 0;  // of the shared strings, for kWords
  uint32_t words = 0;
};

struct StoredGroup {
  uint32_t size;
  uint32_t first_shared;
  uint32_t end_shared;
  ByteReader fields;
};

// The parts of a stream of patterns that all its groups need.
class StoredPatterns {
 public:
  StoredPatterns(ByteReader& in, uint32_t count);

  const Buffer<uint16_t>& codes() const { return codes_; }
  const std::vector<StoredGroup>& groups() const { return groups_; }
  const Column& shared() const { return shared_; }

  // For kWords.
  StringList WordsOf(const StoredField& field) const {
    return {{&shared_.offsets[field.first_word], field.words + 1}, shared_.bytes.data()};
  }

  // Returns the constant text after the last field.
  std::string_view ReadFields(const StoredGroup& group, std::vector<StoredField>& out) const;

 private:
  Buffer<uint16_t> codes_;
  Column shared_;
  std::vector<StoredGroup> groups_;
};

}  // namespace columnar
