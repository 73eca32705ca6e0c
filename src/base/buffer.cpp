#include "base/buffer.h"

#include <atomic>
#include <cstdlib>
#include <new>

namespace columnar {
namespace {

std::atomic<size_t> allocated_buffer_bytes = 0;

}  // namespace

size_t AllocatedBufferBytes() { return allocated_buffer_bytes; }

void* ResizeCounted(void* memory, size_t old_bytes, size_t new_bytes) {
  void* resized = std::realloc(memory, new_bytes);
  if (resized == nullptr) throw std::bad_alloc();
  allocated_buffer_bytes += new_bytes - old_bytes;
  return resized;
}

void FreeCounted(void* memory, size_t bytes) {
  if (memory == nullptr) return;
  std::free(memory);
  allocated_buffer_bytes -= bytes;
}

}  // namespace columnar
