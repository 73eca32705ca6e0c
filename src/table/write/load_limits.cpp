#include "table/write/load_limits.h"

#include <atomic>

#include "pg/hooks.h"
#include "pg/threads.h"

namespace columnar {
namespace {

// What a backend may hold without asking, and the step in which it asks for more.
constexpr size_t kLoadMemoryStep = size_t{8} << 20;

struct LoadMemoryPool {
  std::atomic<size_t> claimed_bytes;
  std::atomic<size_t> claimants;
};

LoadMemoryPool* load_memory_pool = nullptr;
size_t own_claim_bytes = 0;

size_t WriteBufferBytes() { return static_cast<size_t>(write_buffer_kilobytes) * 1024; }
size_t LoadPoolBytes() { return 2 * WriteBufferBytes(); }

size_t FairLoadBytes() {
  return LoadPoolBytes() / (load_memory_pool->claimants + (own_claim_bytes == 0 ? 1 : 0));
}

size_t ClaimNeededFor(size_t bytes) {
  return bytes == 0 ? 0 : (bytes - 1) / kLoadMemoryStep * kLoadMemoryStep;
}

void AttachLoadMemoryPool(LWLockPadded* /*locks*/) {
  bool exists = false;
  load_memory_pool = static_cast<LoadMemoryPool*>(
      ShmemInitStruct("columnar load memory", sizeof(LoadMemoryPool), &exists));
  if (!exists) new (load_memory_pool) LoadMemoryPool();
}

}  // namespace

bool ClaimLoadMemory(size_t bytes) {
  if (bytes > WriteBufferBytes()) return false;
  const size_t needed = ClaimNeededFor(bytes);
  if (needed <= own_claim_bytes) return true;
  if (needed > FairLoadBytes()) return false;
  const size_t more = needed - own_claim_bytes;
  // The first step is never refused, or the others would not learn that they have to share.
  if (load_memory_pool->claimed_bytes.fetch_add(more) + more > LoadPoolBytes() &&
      needed > kLoadMemoryStep) {
    load_memory_pool->claimed_bytes -= more;
    return false;
  }
  if (own_claim_bytes == 0) ++load_memory_pool->claimants;
  own_claim_bytes = needed;
  return true;
}

[[gnu::hot]] void ReleaseLoadMemory(size_t bytes_kept) {
  const size_t needed = ClaimNeededFor(bytes_kept);
  if (needed >= own_claim_bytes) return;
  load_memory_pool->claimed_bytes -= own_claim_bytes - needed;
  if (needed == 0) --load_memory_pool->claimants;
  own_claim_bytes = needed;
}

bool IsLoadMemoryFair() { return own_claim_bytes == 0 || own_claim_bytes <= FairLoadBytes(); }

unsigned LoadLanes() {
  // Upkeep leaves the other cores to queries.
  if (MyBackendType != B_BACKEND) return 1;
  return pg::LanesWithHelpers(max_parallel_maintenance_workers);
}

void InitLoadLimits() {
  constexpr int kMinKilobytes = 1024;
  // Keeps a column of a load well below the 4 GB that its offsets can address.
  constexpr int kMaxKilobytes = 1024 * 1024;
  DefineCustomIntVariable("columnar.write_buffer_size",
                          "Memory for rows that are being sorted into segments.", nullptr,
                          &write_buffer_kilobytes, write_buffer_kilobytes, kMinKilobytes,
                          kMaxKilobytes, PGC_USERSET, GUC_UNIT_KB, nullptr, nullptr, nullptr);
  pg::ReserveSharedMemory(
      {"ColumnarLoads", 0, []() -> Size { return sizeof(LoadMemoryPool); }, AttachLoadMemoryPool});
}

}  // namespace columnar
