// The GIN operator class match_ops. Its keys are the default parser's tokens in every reading.
//
// GIN cannot say which version made an index, so the keys do: ours start with a byte that is above
// every key of version 1. A search takes each row that has an older key for a candidate.

#include <algorithm>

#include "index/match_catalog.h"
#include "index/searched_text.h"
#include "pg/compat_search.h"
#include "pg/memory.h"
#include "text/tokenizer.h"

namespace columnar {
namespace {

constexpr char kGinKeyLead = '\xFF';
// A GIN key must fit a third of a page. A key of this length stands for every token that starts
// with it, so its rows are checked again.
constexpr size_t kMaxGinKeyBytes = 256;
// GIN's work for each row grows with the number of keys.
constexpr size_t kMostRequiredGinKeys = 32;
constexpr size_t kMostGinKeys = 1024;

// Those of the other strategies are in the order of MatchKind.
constexpr StrategyNumber kBoundQueryStrategy = 6;

DeclaredKind KindOfGinStrategy(StrategyNumber strategy) {
  if (strategy == kBoundQueryStrategy) return std::nullopt;
  return kAllMatchKinds.at(strategy - (strategy < kBoundQueryStrategy ? 1 : 2));
}

std::string GinKeyOf(std::string_view token) {
  return kGinKeyLead + std::string(token.substr(0, kMaxGinKeyBytes - 1));
}

struct GinKey {
  std::string text;
  bool is_partial = false;
  const TokenRegexp* regexp = nullptr;
};

// A query in terms of keys.
class GinSearch {
 public:
  explicit GinSearch(const BoundQuery& bound) : query_(CompileQuery(bound)) {
    keys_.push_back({"", /*is_partial=*/true});
    root_ = AddTest(query_);
    // Version 1 made no key of an emoji.
    const bool may_lack_keys =
        (CharactersOf(bound.text) & kNonAsciiCharacters) != 0 || bound.kind == MatchKind::kRegexp;
    const std::vector<GinTernaryValue> no_keys(keys_.size(), GIN_FALSE);
    if (bound.analysis != Analysis() || keys_.size() > kMostGinKeys ||
        Evaluate(root_, no_keys) != GIN_FALSE) {
      mode_ = GIN_SEARCH_MODE_ALL;
      keys_.clear();
    } else if (may_lack_keys) {
      mode_ = GIN_SEARCH_MODE_INCLUDE_EMPTY;
    }
  }

  // The first stands for all of version 1's.
  const std::vector<GinKey>& keys() const { return keys_; }
  int32 mode() const { return mode_; }

  GinTernaryValue Judge(std::span<const GinTernaryValue> found) const {
    if (found[0] != GIN_FALSE) return GIN_MAYBE;
    const GinTernaryValue result = Evaluate(root_, found);
    const bool may_be_keyless =
        mode_ == GIN_SEARCH_MODE_INCLUDE_EMPTY && std::ranges::count(found, GIN_TRUE) == 0;
    return may_be_keyless ? GIN_MAYBE : result;
  }

 private:
  struct Test {
    QueryNode::Kind kind;
    std::vector<Test> children;
    std::vector<size_t> keys;  // all required
    bool is_lossy = false;
  };

  size_t AddKey(GinKey key) {
    keys_.push_back(std::move(key));
    return keys_.size() - 1;
  }

  Test AddTest(const QueryNode& node) {
    Test test = {node.kind, {}, {}, node.kind == QueryNode::Kind::kNear || node.tokens.size() > 1};
    if (node.regexp != nullptr) {
      test.is_lossy = true;
      // The words that tokens are joined into have no key, but their first token does.
      const bool may_match_word =
          node.regexp->MayMatchWithin(kHexCharacters | kOtherAsciiCharacters);
      if (!may_match_word || !node.regexp->token_prefix().empty()) {
        test.keys.push_back(AddKey({GinKeyOf(node.regexp->token_prefix()), true,
                                    may_match_word ? nullptr : node.regexp.get()}));
      }
    }
    for (const TokenPattern& token : node.tokens) {
      if (test.keys.size() == kMostRequiredGinKeys) break;
      test.keys.push_back(AddKey({GinKeyOf(token.text), !token.ends_token}));
      test.is_lossy |= keys_.back().text.size() == kMaxGinKeyBytes;
    }
    for (const QueryNode& child : node.children) {
      if (node.kind != QueryNode::Kind::kOr && test.children.size() == kMostRequiredGinKeys) {
        test.is_lossy = true;
        break;
      }
      test.children.push_back(AddTest(child));
    }
    return test;
  }

  static GinTernaryValue Evaluate(const Test& test, std::span<const GinTernaryValue> found) {
    const bool is_union = test.kind == QueryNode::Kind::kOr;
    const GinTernaryValue decisive = is_union ? GIN_TRUE : GIN_FALSE;
    GinTernaryValue result = is_union ? GIN_FALSE : test.is_lossy ? GIN_MAYBE : GIN_TRUE;
    const auto take = [&](GinTernaryValue value) {
      if (result != decisive && (value == decisive || value == GIN_MAYBE)) result = value;
    };
    for (const size_t key : test.keys) take(found[key]);
    for (const Test& child : test.children) take(Evaluate(child, found));
    if (test.kind != QueryNode::Kind::kNot || result == GIN_MAYBE) return result;
    return result == GIN_TRUE ? GIN_FALSE : GIN_TRUE;
  }

  QueryNode query_;
  std::vector<GinKey> keys_;
  Test root_;
  int32 mode_ = GIN_SEARCH_MODE_DEFAULT;
};

// What GIN hands back with each key.
struct GinKeyData {
  const GinSearch* search;
  const GinKey* key;
};

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_gin_extract_value) {
  RequireSearchableEncoding();
  const std::string_view text = VarlenaBytes(PG_GETARG_DATUM(0));
  Tokenizer tokenizer{Analysis()};
  Buffer<Datum> keys;
  tokenizer.AnyReading(text, [&](std::span<const Token> tokens) {
    for (const Token token : tokens) {
      pg::CheckForInterrupts();
      const std::string key = GinKeyOf(tokenizer.TextOf(token));
      keys.push_back(pg::Call([&] { return MakeVarlena(key); }));
    }
    return false;
  });
  *reinterpret_cast<int32*>(PG_GETARG_POINTER(1)) = static_cast<int32>(keys.size());
  auto* copy = static_cast<Datum*>(pg::Call([&] { return palloc(keys.size() * sizeof(Datum)); }));
  std::ranges::copy(keys, copy);
  PG_RETURN_POINTER(copy);
}

COLUMNAR_SQL_FUNCTION(columnar_gin_extract_query) {
  const std::string_view value = VarlenaBytes(PG_GETARG_DATUM(0));
  auto& key_count = *reinterpret_cast<int32*>(PG_GETARG_POINTER(1));
  const DeclaredKind kind = KindOfGinStrategy(PG_GETARG_UINT16(2));
  auto& is_partial = *reinterpret_cast<bool**>(PG_GETARG_POINTER(3));
  auto& extra_data = *reinterpret_cast<void***>(PG_GETARG_POINTER(4));
  auto& mode = *reinterpret_cast<int32*>(PG_GETARG_POINTER(6));

  const auto* search = pg::NewInContext<GinSearch>(CurrentMemoryContext, QueryOfValue(kind, value));
  mode = search->mode();
  key_count = static_cast<int32>(search->keys().size());
  auto* keys = static_cast<Datum*>(palloc(key_count * sizeof(Datum)));
  auto* data = static_cast<GinKeyData*>(palloc(key_count * sizeof(GinKeyData)));
  is_partial = static_cast<bool*>(palloc(key_count * sizeof(bool)));
  extra_data = static_cast<void**>(palloc(key_count * sizeof(void*)));
  for (int32 i = 0; i < key_count; ++i) {
    const GinKey& key = search->keys()[i];
    keys[i] = MakeVarlena(key.text);
    is_partial[i] = key.is_partial;
    data[i] = {search, &key};
    extra_data[i] = &data[i];
  }
  PG_RETURN_POINTER(keys);
}

COLUMNAR_SQL_FUNCTION(columnar_gin_compare_partial) {
  constexpr int32 kSkip = -1;
  constexpr int32 kTake = 0;
  constexpr int32 kStop = 1;
  const std::string_view key = VarlenaBytes(PG_GETARG_DATUM(1));
  const GinKey& wanted = *reinterpret_cast<GinKeyData*>(PG_GETARG_POINTER(3))->key;
  if (wanted.text.empty()) PG_RETURN_INT32(key.starts_with(kGinKeyLead) ? kStop : kTake);
  if (!key.starts_with(wanted.text)) PG_RETURN_INT32(kStop);
  const bool may_match = wanted.regexp == nullptr || key.size() == kMaxGinKeyBytes ||
                         wanted.regexp->Matches(key.substr(1));
  PG_RETURN_INT32(may_match ? kTake : kSkip);
}

COLUMNAR_SQL_FUNCTION(columnar_gin_consistent) {
  const std::span keys(reinterpret_cast<GinTernaryValue*>(PG_GETARG_POINTER(0)),
                       PG_GETARG_INT32(3));
  if (keys.empty()) PG_RETURN_GIN_TERNARY_VALUE(GIN_MAYBE);
  PG_RETURN_GIN_TERNARY_VALUE(
      (*reinterpret_cast<GinKeyData**>(PG_GETARG_POINTER(4)))->search->Judge(keys));
}

}  // namespace columnar
