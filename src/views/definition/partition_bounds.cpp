#include "views/definition/partition_bounds.h"

#include "pg/compat_views.h"
#include "pg/nodes.h"
#include "views/compute/identity.h"

// The text is an array with two members for each level: the parent's key, and the bound.

namespace columnar::views {
namespace {

// From a partition of `root` down to `partition`.
List* PathFrom(Oid root, Oid partition) {
  List* path = NIL;
  for (Oid table = partition; table != root; table = get_partition_parent(table, true)) {
    path = lcons_oid(table, path);
  }
  return path;
}

Datum StoredBoundOf(Oid partition) {
  HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(partition));
  if (row == nullptr) elog(ERROR, "cache lookup failed for relation %u", partition);
  bool is_null = false;
  const Datum stored = SysCacheGetAttr(RELOID, row, Anum_pg_class_relpartbound, &is_null);
  if (is_null) elog(ERROR, "relation %u has no partition bound", partition);
  const Datum bound = datumCopy(stored, false, -1);
  ReleaseSysCache(row);
  return bound;
}

Datum KeyTextOf(Oid parent) {
  return DirectFunctionCall1(pg_get_partkeydef, ObjectIdGetDatum(parent));
}

PartitionBoundSpec* ParseBound(const char* sql) {
  const List* parsed =
      raw_parser(psprintf("CREATE TABLE t PARTITION OF p %s", sql), RAW_PARSE_DEFAULT);
  return castNode(CreateStmt, linitial_node(RawStmt, parsed)->stmt)->partbound;
}

bool AreApart(const char* sql, Oid parent, Oid partition) {
  auto* own =
      static_cast<PartitionBoundSpec*>(stringToNode(TextDatumGetCString(StoredBoundOf(partition))));
  PartitionBoundSpec* other = ParseBound(sql);
  // What a default partition holds depends on the others that there were at the time.
  if (own->is_default || other->is_default) return false;
  Relation table = table_open(parent, AccessShareLock);
  other = transformPartitionBound(make_parsestate(nullptr), table, other);
  bool is_apart = false;
  if (own->strategy == PARTITION_STRATEGY_HASH) {
    const int modulus = std::min(own->modulus, other->modulus);
    is_apart = std::max(own->modulus, other->modulus) % modulus == 0 &&
               own->remainder % modulus != other->remainder % modulus;
  } else {
    const auto conditions = [&](PartitionBoundSpec* bound) {
      return castNode(
          List, eval_const_expressions(nullptr, AsNode(get_qual_from_partbound(table, bound))));
    };
    is_apart = predicate_refuted_by(conditions(own), conditions(other), true);
  }
  table_close(table, NoLock);
  return is_apart;
}

}  // namespace

char* DescribeBounds(Oid root, Oid partition) {
  const SavedIdentity saved = Become(GetUserId());
  PinFormats();
  ArrayBuildState* members = initArrayResult(TEXTOID, CurrentMemoryContext, false);
  Oid parent = root;
  for (const Oid table : Each<Oid>(PathFrom(root, partition))) {
    const Datum bound =
        DirectFunctionCall2(pg_get_expr, StoredBoundOf(table), ObjectIdGetDatum(InvalidOid));
    for (const Datum member : {KeyTextOf(parent), bound})
      accumArrayResult(members, member, false, TEXTOID, CurrentMemoryContext);
    parent = table;
  }
  RestoreIdentity(saved);
  return OidOutputFunctionCall(F_ARRAY_OUT, makeArrayResult(members, CurrentMemoryContext));
}

bool BoundsMayOverlap(const char* description, Oid root, Oid partition) {
  if (description == nullptr) return true;
  Datum* members = nullptr;
  int count = 0;
  deconstruct_array(
      DatumGetArrayTypeP(OidInputFunctionCall(F_ARRAY_IN, pstrdup(description), TEXTOID, -1)),
      TEXTOID, -1, false, TYPALIGN_INT, &members, nullptr, &count);
  PinFormats();

  Oid parent = root;
  int next = 0;
  for (const Oid table : Each<Oid>(PathFrom(root, partition))) {
    // The root's key cannot have changed, but for its name.
    if (next + 1 >= count ||
        (parent != root && !datum_image_eq(members[next], KeyTextOf(parent), false, -1)))
      break;
    if (AreApart(TextDatumGetCString(members[next + 1]), parent, table)) return false;
    parent = table;
    next += 2;
  }
  return true;
}

}  // namespace columnar::views
