#pragma once

// What cannot work with a columnar table is refused by the statement that asks for it.

#include "options/columnar_relations.h"

namespace columnar {

// All restrictions, for the relation and its partitions, as far as they are columnar.
void CheckRestrictions(Oid relation);

void CheckNewConstraint(Oid constraint);

// Throws unless the table could be given a retention.
void CheckFitForExpiry(Relation table);

}  // namespace columnar
