#include "text/part/token_filter.h"

#include "base/checksum.h"
#include "text/part/part_bytes.h"

namespace columnar::part {
namespace {

// Shorter numbers are in every run.
constexpr size_t kLeastFilteredBytes = 6;
constexpr uint32_t kLeastFilteredRows = 1 << 15;
// That lets one absent token in thirty pass.
constexpr size_t kTokensPerFilterWord = 8;

uint64_t FilterWordOf(uint64_t hash, uint64_t words) { return (hash >> 32) * words >> 32; }

uint64_t FilterBitsOf(uint64_t hash) {
  uint64_t bits = 0;
  for (const int shift : {0, 6, 12, 18}) bits |= uint64_t{1} << (hash >> shift & 63);
  return bits;
}

}  // namespace

TokenFilterWriter::TokenFilterWriter(uint32_t run_rows)
    : is_wanted_(run_rows >= kLeastFilteredRows) {}

void TokenFilterWriter::Add(std::string_view token) {
  if (is_wanted_ && token.size() >= kLeastFilteredBytes) hashes_.push_back(StableHash(token));
}

void TokenFilterWriter::Write(CheckedWriter& out, RunEntry& run) const {
  if (!is_wanted_) return;
  Buffer<uint64_t> words(hashes_.size() / kTokensPerFilterWord + 1, 0);
  for (const uint64_t hash : hashes_) words[FilterWordOf(hash, words.size())] |= FilterBitsOf(hash);
  run.filter_offset = out.size();
  run.filter_words = words.size();
  out.Append({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t)});
}

bool RunMayHaveToken(CheckedSource& source, const RunEntry& run, std::string_view token) {
  if (run.filter_words == 0 || token.size() < kLeastFilteredBytes) return true;
  const uint64_t hash = StableHash(token);
  const uint64_t offset = run.filter_offset + FilterWordOf(hash, run.filter_words) * sizeof hash;
  Window window(source);
  return (FilterBitsOf(hash) & ~LoadUnaligned<uint64_t>(window.Read(offset, sizeof hash).data())) ==
         0;
}

}  // namespace columnar::part
