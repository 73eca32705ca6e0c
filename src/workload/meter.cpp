#include "workload/meter.h"

#include <cstring>
#include <utility>

#include "base/buffer.h"

namespace columnar::workload {
namespace {

// The parent of every portal's memory, which PostgreSQL does not export.
MemoryContext PortalsContext() {
  static MemoryContext portals = nullptr;
  for (MemoryContext child = TopMemoryContext->firstchild; portals == nullptr && child != nullptr;
       child = child->nextchild) {
    if (std::strcmp(child->name, "TopPortalContext") == 0) portals = child;
  }
  return portals;
}

// Caches are left out: they belong to the session, and are too many to add up this often.
int64_t WorkingMemory() {
  size_t bytes = AllocatedBufferBytes();
  for (MemoryContext context : {MessageContext, TopTransactionContext, PortalsContext()}) {
    if (context != nullptr) bytes += MemoryContextMemAllocated(context, true);
  }
  return static_cast<int64_t>(bytes);
}

}  // namespace

void Meter::Start(Activity& activity) {
  *this = Meter();
  activity_ = &activity;
  memory_baseline_ = WorkingMemory();
}

void Meter::ReleaseMemory() { PublishMemory(0); }

void Meter::Publish() {
  if (rows_ != 0) activity_->rows += std::exchange(rows_, 0);
  if (bytes_ != 0) activity_->bytes += std::exchange(bytes_, 0);
  PublishMemory(WorkingMemory() - memory_baseline_);
}

void Meter::PublishMemory(int64_t bytes) {
  const int64_t growth = bytes - std::exchange(memory_published_, bytes);
  if (growth == 0) return;
  const int64_t total = activity_->memory += growth;
  int64_t peak = activity_->peak_memory;
  while (total > peak && !activity_->peak_memory.compare_exchange_weak(peak, total)) {
  }
}

}  // namespace columnar::workload
