#include "options/stored_options.h"

#include "options/option_definitions.h"
#include "pg/guard.h"

namespace columnar {
namespace {

bool IsOurElement(const DefElem* element) {
  return element->defnamespace == nullptr && FindOptionDefinition(element->defname) != nullptr;
}

List* ElementsOfClassRow(HeapTuple tuple) {
  bool is_null = false;
  const Datum array = SysCacheGetAttr(RELOID, tuple, Anum_pg_class_reloptions, &is_null);
  return is_null ? NIL : untransformRelOptions(array);
}

// The grammar takes a bare word for a type name, which turns `time` into pg_catalog.time.
const char* TextOfElement(DefElem* element) {
  if (element->arg == nullptr) return "";
  if (IsA(element->arg, TypeName)) {
    const List* names = castNode(TypeName, element->arg)->names;
    const char* word = strVal(llast(names));
    if (list_length(names) == 1) {
      return FindOptionDefinition(element->defname)->names_columns ? quote_identifier(word) : word;
    }
    if (strcmp(strVal(linitial(names)), "pg_catalog") == 0) return word;
  }
  return defGetString(element);
}

}  // namespace

StoredOptions ReadStoredOptions(Oid relation) {
  List* elements = pg::Call([&] {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
    if (tuple == nullptr) return NIL;
    List* result = ElementsOfClassRow(tuple);
    ReleaseSysCache(tuple);
    return result;
  });
  return TakeOptionsFromClause(&elements);
}

void WriteStoredOptions(Oid relation, const StoredOptions& options) {
  if (ReadStoredOptions(relation) == options) return;
  pg::Call([&] {
    // This lock keeps out the in-place updates of VACUUM and ANALYZE.
    LockRelationOid(relation, ShareUpdateExclusiveLock);
    Relation catalog = table_open(RelationRelationId, RowExclusiveLock);
    HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relation));
    if (tuple == nullptr) elog(ERROR, "cache lookup failed for relation %u", relation);

    List* elements = ElementsOfClassRow(tuple);
    for (int i = list_length(elements) - 1; i >= 0; --i) {
      if (IsOurElement(list_nth_node(DefElem, elements, i))) {
        elements = list_delete_nth_cell(elements, i);
      }
    }
    for (const auto& [name, value] : options) {
      auto* text = reinterpret_cast<Node*>(makeString(pstrdup(value.c_str())));
      elements = lappend(elements, makeDefElem(pstrdup(name.c_str()), text, -1));
    }

    int column = Anum_pg_class_reloptions;
    Datum array = transformRelOptions(0, elements, nullptr, nullptr, false, false);
    bool is_null = elements == NIL;
    HeapTuple changed =
        heap_modify_tuple_by_cols(tuple, RelationGetDescr(catalog), 1, &column, &array, &is_null);
    CatalogTupleUpdate(catalog, &changed->t_self, changed);
    table_close(catalog, RowExclusiveLock);
    CommandCounterIncrement();
  });
}

StoredOptions TakeOptionsFromClause(List** clause, bool is_reset) {
  StoredOptions options;
  List* others = NIL;
  for (int i = 0; i < list_length(*clause); ++i) {
    DefElem* element = list_nth_node(DefElem, *clause, i);
    if (!IsOurElement(element)) {
      others = pg::Call([&] { return lappend(others, element); });
      continue;
    }
    if (is_reset && element->arg != nullptr) {
      throw Error(ERRCODE_SYNTAX_ERROR, "RESET must not include values for parameters");
    }
    const char* value = pg::Call([&] { return TextOfElement(element); });
    if (!options.emplace(element->defname, value).second && !is_reset) {
      throw Error(ERRCODE_INVALID_PARAMETER_VALUE,
                  Format("parameter \"%s\" specified more than once", element->defname));
    }
  }
  *clause = others;
  return options;
}

bool ClauseHasOurOptions(const List* clause) {
  for (int i = 0; i < list_length(clause); ++i) {
    if (IsOurElement(list_nth_node(DefElem, clause, i))) return true;
  }
  return false;
}

}  // namespace columnar
