#pragma once

// Which inverted indexes may exist. These throw rather than jump.

#include "pg/postgres.h"

namespace columnar {

// Refuses an index whose keys or predicate it cannot serve.
void CheckIndexDefinition(Relation table, Relation index);

// Refuses an index that tokenizes a column differently from another one.
void CheckIndexesAgree(Relation table, Relation index);

void WarnUnlessColumnar(Relation table, Relation index);

// Applies those rules to the statements that do not reach the access method's build.
void InstallIndexRules();

}  // namespace columnar
