#pragma once

// From the text of options to their meaning for one table.

#include <vector>

#include "options/stored_options.h"
#include "options/table_options.h"

namespace columnar {

// Checks each value by itself, without looking at a table.
TableOptions ParseOptionValues(const StoredOptions& stored);

// Passes over columns that are missing or unfit, as they may be in the middle of an ALTER TABLE.
TableOptions ResolveOptions(Relation table, const StoredOptions& stored);

// Throws unless the stored options of the relation fit its columns and each other.
void ValidateOptions(Oid relation);

// The timestamp, timestamptz and date columns.
std::vector<AttrNumber> TimeColumnsOf(TupleDesc descriptor);

// Every option that applies to the table, defaults included.
StoredOptions OptionsWithDefaults(Relation table);

// The part of ValidateOptions for a table that has a retention.
void ValidateRetention(Relation table, const StoredOptions& stored);

}  // namespace columnar
