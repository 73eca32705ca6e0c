#pragma once

namespace columnar {

// The launcher is one process for the server. It starts a worker for each database that has been
// written or has work due, and stops workers that are in somebody's way.
void RegisterLauncher();

}  // namespace columnar
