#pragma once

// Bytes that a client keeps for us, and can neither read nor forge. The key is a secret of the
// cluster, which its standbys share. Both functions throw.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace columnar::pg {

// Equal arguments give equal results, whose length tells that of `bytes`.
std::string Seal(std::string_view bytes, uint64_t purpose);

// Nothing unless Seal made it, for the same purpose.
std::optional<std::string> Unseal(std::string_view sealed, uint64_t purpose);

}  // namespace columnar::pg
