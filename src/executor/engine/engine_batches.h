#pragma once

namespace columnar {

// Makes the engine the batch_source of loads.
void InitEngineBatches();

}  // namespace columnar
