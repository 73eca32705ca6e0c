// The parsers, the query syntax and the reader of index parts. The input is a query, a newline and
// some text. An index of the text must answer as tokenizing does; then the input's bytes damage
// that index behind valid checksums, and reading it may fail but not crash.

#include <cstdlib>
#include <string_view>

#include "base/error.h"
#include "base/memory_stream.h"
#include "text/matcher.h"
#include "text/part/part_builder.h"
#include "text/search/like_query.h"
#include "text/search/part_search.h"
#include "text/search/value_search.h"

namespace columnar {
namespace {

// Enough rows for a term to have several blocks.
constexpr uint32_t kRows = 300;

Column CutIntoRows(std::string_view text) {
  Column rows;
  rows.Reset(ValueKind::kBytes);
  rows.AppendNull();
  for (size_t from = 0; from < 4; ++from) rows.AppendBytes(text.substr(text.size() * from / 4));
  rows.nulls.assign(kRows, 0);
  rows.nulls[0] = 1;
  for (uint32_t row = 0; row < kRows; ++row) rows.codes.push_back(row == 0 ? 0 : 1 + row % 7 % 4);
  rows.codes[1] = 1;
  rows.rows = kRows;
  return rows;
}

bool Search(PartReader& part, RunSearch& search, RowSet& found) {
  return PartSearch(part, search, /*negated=*/false).Select(0, kRows, found);
}

std::shared_ptr<MemoryStream> Damage(MemoryStream& intact, std::string_view edits) {
  part::CheckedSource source(intact, 0);
  std::string payload(part::Window(source).Read(0, source.size()));
  for (size_t at = 0; at + 3 <= edits.size() && at < 12; at += 3) {
    payload[LoadUnaligned<uint16_t>(&edits[at]) % payload.size()] = edits[at + 2];
  }
  auto damaged = std::make_shared<MemoryStream>();
  part::CheckedWriter writer(*damaged, 0);
  writer.Append(payload);
  writer.Finish();
  return damaged;
}

void Exercise(uint8_t choice, std::string_view input) {
  const std::string_view query_text = input.substr(0, input.find('\n'));
  const std::string_view text = input.substr(query_text.size());
  const BoundQuery query =
      choice >= 250
          ? BoundQuery::Parse(query_text)
          : BoundQuery{kAllMatchKinds[choice % 6],
                       Analysis(static_cast<Parser>(choice / 6 % 5), choice / 30 % 2 == 0),
                       query_text};
  Matcher matcher(query);
  const PartSpec spec = {query.analysis};
  TokenSearch tokens(CompileQuery(query));
  WholeTextSearch wholes(CompileQuery(query));
  RunSearch& search = spec.HasWholeValues() ? static_cast<RunSearch&>(wholes) : tokens;

  const Column rows = CutIntoRows(text);
  auto stream = std::make_shared<MemoryStream>();
  PartBuilder builder(spec, *stream, 0);
  builder.Append(rows);
  builder.Finish();
  PartReader part(stream, 0);
  RowSet found;
  const bool is_exact = Search(part, search, found);
  // PostgreSQL's text has no zero bytes.
  for (uint32_t row = 1; row < 8 && input.find('\0') == std::string_view::npos; ++row) {
    const bool matches = matcher.Matches(rows.BytesAt(row));
    if (found.Contains(row) != matches && (matches || is_exact)) std::abort();
  }

  PartReader damaged(Damage(*stream, text), 0);
  if (!damaged.IsUsable(spec.Fingerprint())) return;
  Search(damaged, search, found);
  if (const auto like = QueryForLike(query_text, LikeCase::kKept, query.analysis)) {
    TokenSearch like_search(like->query, like->caveats);
    Search(damaged, like_search, found);
  }
  damaged.Verify();
}

}  // namespace
}  // namespace columnar

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  try {
    columnar::Exercise(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  } catch (const columnar::Error&) {
    return 0;
  }
  return 0;
}
