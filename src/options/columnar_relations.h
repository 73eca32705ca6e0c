#pragma once

// Tells columnar relations from others by the catalog alone, without opening or locking them.

#include <string>
#include <vector>

#include "pg/postgres.h"

namespace columnar {

// InvalidOid in a database without the extension.
Oid ColumnarAccessMethod();

struct RelationEntry {
  Oid oid = InvalidOid;
  char kind = '\0';  // stays so for a relation that does not exist
  char persistence = '\0';
  bool is_partition = false;
  Oid access_method = InvalidOid;
  Oid schema = InvalidOid;
  NameData name{};

  bool is_partitioned() const { return kind == RELKIND_PARTITIONED_TABLE; }
  bool stores_rows() const { return kind == RELKIND_RELATION || kind == RELKIND_MATVIEW; }
};

RelationEntry LookUpRelation(Oid relation);

// A table or materialized view that is stored in columns.
bool IsColumnarTable(const RelationEntry& relation);

// A partitioned table whose new partitions are columnar: it names the access method, or it names
// none and has options of ours.
bool IsColumnarParent(const RelationEntry& relation);

// Every columnar table of the database, in the order of their OIDs.
std::vector<Oid> ListColumnarTables();
std::vector<Oid> ListColumnarParents();

// The relation and, if it is partitioned, all partitions below it, parents first. The partitions
// are locked in `mode`.
std::vector<Oid> PartitionTree(Oid relation, LOCKMODE mode);

std::vector<Oid> OidsOfList(const List* list);

}  // namespace columnar
