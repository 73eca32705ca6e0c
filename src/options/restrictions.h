#pragma once

// What cannot work with a columnar table is refused by the statement that asks for it.

#include "options/columnar_relations.h"

namespace columnar {

// For a relation that is columnar or is about to be: it has no BRIN index and is not published.
void CheckFitForColumnar(const RelationEntry& table);

// All restrictions, for the relation and its partitions, as far as they are columnar.
void CheckRestrictions(Oid relation);

void CheckNewIndex(Oid index);
void CheckNewConstraint(Oid constraint);

// After a publication has been created or changed.
void CheckPublications();

// Throws unless the table could be given a retention.
void CheckFitForExpiry(Relation table);

}  // namespace columnar
