#include "base/buffer.h"

#include <cstdlib>
#include <new>

namespace columnar {
namespace {

size_t allocated_buffer_bytes = 0;

}  // namespace

size_t AllocatedBufferBytes() { return allocated_buffer_bytes; }

void* ResizeCounted(void* memory, size_t old_bytes, size_t new_bytes) {
  void* resized = std::realloc(memory, new_bytes);
  if (resized == nullptr) throw std::bad_alloc();
  allocated_buffer_bytes += new_bytes - old_bytes;
  return resized;
}

void FreeCounted(void* memory, size_t bytes) {
  std::free(memory);
  allocated_buffer_bytes -= bytes;
}

}  // namespace columnar
