#pragma once

#include "pg/postgres.h"
#include "text/part/part_spec.h"

namespace columnar {

void DefineIndexOptions();

// The access method's amoptions.
bytea* ParseIndexOptions(Datum options, bool validate);

// What an inverted index makes of text. Calls nothing that jumps.
PartSpec TextSpecOf(Relation index);

}  // namespace columnar
