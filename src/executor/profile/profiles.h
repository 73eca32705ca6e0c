#pragma once

namespace columnar {

// Installs the hooks that keep a profile of each query while columnar.enable_profile is on.
void InitProfiles();

}  // namespace columnar
