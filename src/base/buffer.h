#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/assertion.h"
#include "base/poison.h"

namespace columnar {

// Bytes that this process holds in Buffers.
size_t AllocatedBufferBytes();

// realloc and free that keep that count. The former throws std::bad_alloc.
void* ResizeCounted(void* memory, size_t old_bytes, size_t new_bytes);
void FreeCounted(void* memory, size_t bytes);

// A vector for bulk data: counted, and left uninitialised when it grows. Reading up to kSlackBytes
// past the end of a non-empty buffer is safe, so kernels need no scalar tail for loads; a function
// that does so says COLUMNAR_USES_SLACK.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  static constexpr size_t kSlackBytes = 64;
  using value_type = T;

  Buffer() = default;
  explicit Buffer(size_t size) { resize(size); }
  Buffer(size_t size, T value) { assign(size, value); }
  Buffer(const Buffer& other) { append(other.data(), other.size()); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(const Buffer& other) {
    if (this != &other) {
      clear();
      append(other.data(), other.size());
    }
    return *this;
  }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { FreeCounted(data_, BytesFor(capacity_)); }

  T* data() { return data_; }
  const T* data() const { return data_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void clear() { SetSize(0); }
  void reserve(size_t capacity) {
    if (capacity <= capacity_) return;
    data_ = static_cast<T*>(ResizeCounted(data_, BytesFor(capacity_), BytesFor(capacity)));
    capacity_ = capacity;
    Poison(end(), BytesFor(capacity_) - size_ * sizeof(T));
  }
  void resize(size_t size) {
    if (size > capacity_) reserve(std::max(size, capacity_ + capacity_ / 2));
    SetSize(size);
  }
  void assign(size_t size, T value) {
    resize(size);
    std::fill_n(data_, size, value);
  }
  void push_back(T value) {
    resize(size_ + 1);
    back() = value;
  }
  // `values` must not point into this buffer.
  void append(const T* values, size_t count) {
    if (count == 0) return;
    COLUMNAR_ASSERT(values + count <= begin() || values >= end());
    resize(size_ + count);
    std::memcpy(static_cast<void*>(end() - count), values, count * sizeof(T));
  }
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  static size_t BytesFor(size_t capacity) {
    return capacity == 0 ? 0 : capacity * sizeof(T) + kSlackBytes;
  }

  void SetSize(size_t size) {
    if (size > size_) Unpoison(end(), (size - size_) * sizeof(T));
    if (size < size_) Poison(data_ + size, (size_ - size) * sizeof(T));
    size_ = size;
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// memcpy between Buffers, quicker for short strings because it may read and write into their slack.
// What follows the copy at `to` is overwritten.
inline void CopyWithSlack(const char* from, size_t size, char* to) {
  constexpr size_t kShort = 32;
  if (kSlackIsPoisoned) {
    std::copy_n(from, size, to);
  } else if (size <= kShort) {
    std::memcpy(to, from, kShort);
  } else if (size <= 2 * kShort) {
    std::memcpy(to, from, 2 * kShort);
  } else {
    std::memcpy(to, from, size);
  }
}

// Equality of strings that lie in Buffers, likewise.
inline bool EqualWithSlack(std::string_view left, std::string_view right) {
  const size_t size = left.size();
  if (size != right.size()) return false;
  if (kSlackIsPoisoned || size - 1 >= sizeof(uint64_t)) return left == right;
  uint64_t words[2];
  std::memcpy(&words[0], left.data(), sizeof(uint64_t));
  std::memcpy(&words[1], right.data(), sizeof(uint64_t));
  return (words[0] ^ words[1]) << (64 - 8 * size) == 0;
}

}  // namespace columnar
