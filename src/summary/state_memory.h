// Where the state of an aggregate keeps what does not fit into its fixed part.
//
// Every state in this folder is trivially copyable, and all zero bytes are an empty one. It has no
// destructor: its memory goes when the resource does. Each call must be given that same resource.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory_resource>
#include <span>

namespace columnar {

using StateMemory = std::pmr::memory_resource;

template <typename T>
T* AllocateIn(StateMemory& memory, size_t count) {
  return static_cast<T*>(memory.allocate(count * sizeof(T), alignof(T)));
}

template <typename T>
void FreeIn(StateMemory& memory, T* values, size_t count) {
  if (values != nullptr) memory.deallocate(values, count * sizeof(T), alignof(T));
}

template <typename T>
class StateArray {
 public:
  std::span<T> span() const { return {values_, size_}; }
  size_t size() const { return size_; }

  // Adds `count` values for the caller to fill.
  T* Extend(size_t count, StateMemory& memory) {
    if (size_ + count > capacity_) {
      const size_t capacity = std::max(size_ + count, capacity_ * 2);
      T* larger = AllocateIn<T>(memory, capacity);
      std::copy_n(values_, size_, larger);
      FreeIn(memory, values_, capacity_);
      values_ = larger;
      capacity_ = capacity;
    }
    size_ += count;
    return values_ + size_ - count;
  }

 private:
  T* values_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace columnar
