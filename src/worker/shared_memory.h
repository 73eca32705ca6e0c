#pragma once

// What the launcher, the workers and the backends share. None of it survives a restart, and none
// of it needs to: the tables themselves say what work is left.

#include <array>
#include <new>
#include <string_view>

#include "pg/postgres.h"

namespace columnar {

void RequestUpkeepMemory();

template <typename T>
T* AttachShared(const char* name) {
  bool is_made = false;
  void* memory = ShmemInitStruct(name, sizeof(T), &is_made);
  return is_made ? static_cast<T*>(memory) : new (memory) T{};
}

// Guards all of it that is not atomic. Nothing may raise a PostgreSQL error while this is held.
class UpkeepLock {
 public:
  explicit UpkeepLock(LWLockMode mode);
  UpkeepLock(const UpkeepLock&) = delete;
  UpkeepLock& operator=(const UpkeepLock&) = delete;
  ~UpkeepLock();
};

// An error message, cut at a character's end.
struct SharedMessage {
  std::array<char, 256> bytes{};

  static SharedMessage Of(const char* message);
  std::string_view text() const { return bytes.data(); }
  bool operator==(const SharedMessage&) const = default;
};

}  // namespace columnar
