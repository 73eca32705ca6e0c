// The GIN operator class match_ops. Its keys are the default parser's tokens.

#include <algorithm>

#include "index/match_catalog.h"
#include "index/searched_text.h"
#include "pg/compat_search.h"
#include "pg/memory.h"
#include "text/tokenizer.h"

namespace columnar {
namespace {

// A GIN key must fit a third of a page. A key of this length stands for every token that starts
// with it, so its rows are checked again.
constexpr size_t kMaxGinKeyBytes = 256;
// GIN's work for each row grows with the number of keys.
constexpr size_t kMostRequiredGinKeys = 32;
constexpr size_t kMostOptionalGinKeys = 1024;

constexpr StrategyNumber kBoundQueryStrategy = 6;

Datum MakeGinKey(std::string_view token) { return MakeVarlena(token.substr(0, kMaxGinKeyBytes)); }

struct GinSearch {
  explicit GinSearch(const BoundQuery& bound) : query(bound) {
    const std::vector<std::string>& terms = query.terms();
    needs_every_key = query.kind() != MatchKind::kAny;
    whole_keys = needs_every_key ? std::min(terms.size(), kMostRequiredGinKeys) : terms.size();
    has_partial_key = query.prefix() != nullptr || query.regexp() != nullptr;
    needs_recheck = has_partial_key || query.NeedsPositions() || whole_keys < terms.size() ||
                    std::any_of(terms.begin(), terms.end(), [](const std::string& term) {
                      return term.size() >= kMaxGinKeyBytes;
                    });
  }

  MatchQuery query;
  size_t whole_keys = 0;
  bool has_partial_key = false;
  bool needs_every_key = false;
  bool needs_recheck = false;
};

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_gin_extract_value) {
  RequireSearchableEncoding();
  const std::string_view text = VarlenaBytes(PG_GETARG_DATUM(0));
  Tokenizer tokenizer{Analysis()};
  const std::span<const Token> tokens = tokenizer.Tokenize(text);
  *reinterpret_cast<int32*>(PG_GETARG_POINTER(1)) = static_cast<int32>(tokens.size());
  return pg::Call([&] {
    auto* keys = static_cast<Datum*>(palloc(tokens.size() * sizeof(Datum)));
    for (size_t i = 0; i < tokens.size(); ++i) {
      CHECK_FOR_INTERRUPTS();
      keys[i] = MakeGinKey(tokenizer.TextOf(tokens[i]));
    }
    return PointerGetDatum(keys);
  });
}

COLUMNAR_SQL_FUNCTION(columnar_gin_extract_query) {
  const std::string_view value = VarlenaBytes(PG_GETARG_DATUM(0));
  auto& key_count = *reinterpret_cast<int32*>(PG_GETARG_POINTER(1));
  const StrategyNumber strategy = PG_GETARG_UINT16(2);
  auto& is_partial = *reinterpret_cast<bool**>(PG_GETARG_POINTER(3));
  auto& extra_data = *reinterpret_cast<void***>(PG_GETARG_POINTER(4));
  auto& mode = *reinterpret_cast<int32*>(PG_GETARG_POINTER(6));

  DeclaredKind kind;
  if (strategy != kBoundQueryStrategy) kind = kAllMatchKinds.at(strategy - 1);
  auto* search = pg::NewInContext<GinSearch>(CurrentMemoryContext, QueryOfValue(kind, value));
  const MatchQuery& query = search->query;
  key_count = 0;
  if (query.analysis() != Analysis() || search->whole_keys > kMostOptionalGinKeys) {
    mode = GIN_SEARCH_MODE_ALL;
    PG_RETURN_POINTER(nullptr);
  }

  key_count = static_cast<int32>(search->whole_keys + search->has_partial_key);
  auto* keys = static_cast<Datum*>(palloc(key_count * sizeof(Datum)));
  is_partial = static_cast<bool*>(palloc0(key_count * sizeof(bool)));
  extra_data = static_cast<void**>(palloc(key_count * sizeof(void*)));
  std::fill_n(extra_data, key_count, search);
  for (size_t i = 0; i < search->whole_keys; ++i) keys[i] = MakeGinKey(query.terms()[i]);
  if (search->has_partial_key) {
    keys[key_count - 1] =
        MakeGinKey(query.prefix() != nullptr ? *query.prefix() : query.regexp()->token_prefix());
    is_partial[key_count - 1] = true;
  }
  PG_RETURN_POINTER(keys);
}

COLUMNAR_SQL_FUNCTION(columnar_gin_compare_partial) {
  constexpr int32 kSkip = -1;
  constexpr int32 kTake = 0;
  constexpr int32 kStop = 1;
  const std::string_view prefix = VarlenaBytes(PG_GETARG_DATUM(0));
  const std::string_view key = VarlenaBytes(PG_GETARG_DATUM(1));
  const TokenRegexp* regexp = reinterpret_cast<GinSearch*>(PG_GETARG_POINTER(3))->query.regexp();
  if (!key.starts_with(prefix)) PG_RETURN_INT32(kStop);
  const bool may_match = regexp == nullptr || key.size() == kMaxGinKeyBytes || regexp->Matches(key);
  PG_RETURN_INT32(may_match ? kTake : kSkip);
}

COLUMNAR_SQL_FUNCTION(columnar_gin_consistent) {
  const std::span keys(reinterpret_cast<GinTernaryValue*>(PG_GETARG_POINTER(0)),
                       PG_GETARG_INT32(3));
  if (keys.empty()) PG_RETURN_GIN_TERNARY_VALUE(GIN_MAYBE);
  const GinSearch& search = **reinterpret_cast<GinSearch**>(PG_GETARG_POINTER(4));

  const GinTernaryValue decisive = search.needs_every_key ? GIN_FALSE : GIN_TRUE;
  GinTernaryValue result = search.needs_every_key ? GIN_TRUE : GIN_FALSE;
  for (size_t i = 0; i < keys.size() && result != decisive; ++i) {
    if (keys[i] == decisive || keys[i] == GIN_MAYBE) result = keys[i];
  }
  PG_RETURN_GIN_TERNARY_VALUE(result == GIN_TRUE && search.needs_recheck ? GIN_MAYBE : result);
}

}  // namespace columnar
