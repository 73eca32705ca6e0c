#pragma once

// Under AddressSanitizer, whatever follows the last element of a Buffer is poisoned, so that an
// overrun is found although the memory is there. In other builds all of this is nothing.

#include <cstddef>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define COLUMNAR_POISONS_SLACK
#endif
#endif

#if defined(COLUMNAR_POISONS_SLACK) || defined(__SANITIZE_ADDRESS__)

#include <sanitizer/asan_interface.h>

// For a function that loads or stores past a Buffer's end on purpose. None of its accesses is
// checked, so keep it small.
#define COLUMNAR_USES_SLACK __attribute__((no_sanitize_address))

namespace columnar {
inline constexpr bool kSlackIsPoisoned = true;
inline void Poison(const void* start, size_t size) { __asan_poison_memory_region(start, size); }
inline void Unpoison(const void* start, size_t size) { __asan_unpoison_memory_region(start, size); }
}  // namespace columnar

#else

#define COLUMNAR_USES_SLACK

namespace columnar {
inline constexpr bool kSlackIsPoisoned = false;
inline void Poison(const void* /*start*/, size_t /*size*/) {}
inline void Unpoison(const void* /*start*/, size_t /*size*/) {}
}  // namespace columnar

#endif

namespace columnar {

// A word that starts in a Buffer, or at its end, and may reach into its slack.
template <typename T>
COLUMNAR_USES_SLACK inline T LoadWithSlack(const void* bytes) {
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    T value;
  };
  return static_cast<const Unaligned*>(bytes)->value;
}

}  // namespace columnar
