#include "options/table_options.h"

#include <unordered_map>

#include "options/resolution.h"
#include "pg/guard.h"

namespace columnar {
namespace {

uint64_t options_invalidations = 0;

std::unordered_map<Oid, TableOptions>& ResolvedOptions() {
  static auto* const cache = [] {
    CacheRegisterRelcacheCallback(
        [](Datum, Oid relation) {
          ++options_invalidations;
          if (OidIsValid(relation)) {
            ResolvedOptions().erase(relation);
          } else {
            ResolvedOptions().clear();
          }
        },
        0);
    return new std::unordered_map<Oid, TableOptions>;
  }();
  return *cache;
}

}  // namespace

TableOptions OptionsOf(Relation table) {
  const Oid relation = RelationGetRelid(table);
  auto& cache = ResolvedOptions();
  if (const auto cached = cache.find(relation); cached != cache.end()) return cached->second;

  // Catalog look-ups take in invalidations, and one of them might be about what was just read.
  const uint64_t invalidations_before = options_invalidations;
  TableOptions options = ResolveOptions(table, ReadStoredOptions(relation));
  if (options_invalidations == invalidations_before) cache.emplace(relation, options);
  return options;
}

}  // namespace columnar
