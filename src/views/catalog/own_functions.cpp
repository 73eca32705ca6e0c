#include "views/catalog/own_functions.h"

#include <array>

namespace columnar::views {
namespace {

constexpr std::array kOwnFunctionNames = {
    "continuous_view", "view_relations",   "follow_table",  "capture_row",   "read_states",
    "total",           "concatenate",      "spread",        "partial_state", "merge_states",
    "finish_state",    "percentile_state", "is_publishable"};

std::array<Oid, kOwnFunctionNames.size()> own_function_oids;
bool own_functions_are_known = false;

Oid FindFunctionInSchema(const char* name, Oid schema) {
  Oid found = InvalidOid;
  CatCList* candidates = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
  for (int i = 0; i < candidates->n_members; ++i) {
    const auto* form = reinterpret_cast<Form_pg_proc>(GETSTRUCT(&candidates->members[i]->tuple));
    if (form->pronamespace == schema) found = form->oid;
  }
  ReleaseSysCacheList(candidates);
  return found;
}

}  // namespace

Oid OidOf(OwnFunction function) {
  if (!own_functions_are_known) {
    // Without the extension, anybody could have made a schema of that name.
    const Oid schema = OidIsValid(get_extension_oid("columnar", true))
                           ? get_namespace_oid("columnar", true)
                           : InvalidOid;
    for (size_t i = 0; i < kOwnFunctionNames.size(); ++i) {
      own_function_oids[i] = FindFunctionInSchema(kOwnFunctionNames[i], schema);
    }
    own_functions_are_known = true;
  }
  return own_function_oids[static_cast<size_t>(function)];
}

void InitOwnFunctions() {
  CacheRegisterSyscacheCallback(
      PROCOID, [](Datum, int, uint32) { own_functions_are_known = false; }, 0);
}

}  // namespace columnar::views
