#pragma once

// Fills the table of a CREATE TABLE AS with batches, if its query can give them.

namespace columnar {

void InitCreateAs();

}  // namespace columnar
