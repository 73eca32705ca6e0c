#include "workload/cursor_usage.h"

#include <new>

#include "workload/meter.h"
#include "workload/statement.h"

namespace columnar::workload {
namespace {

// It is found among the reset callbacks of the plan's memory, and so lives exactly as long.
void MarkCursorUsage(void*) {}

struct CursorUsage {
  MemoryContextCallback callback;
  Usage usage;
};

CursorUsage* FindCursorUsage(const QueryDesc* query) {
  MemoryContextCallback* callback = query->estate->es_query_cxt->reset_cbs;
  while (callback != nullptr && callback->func != MarkCursorUsage) callback = callback->next;
  return reinterpret_cast<CursorUsage*>(callback);
}

}  // namespace

void ResumeCursorUsage(const QueryDesc* query) {
  const CursorUsage* saved = FindCursorUsage(query);
  if (saved == nullptr) return;
  ResumeStatementFrom(saved->usage);
  statement_meter.AdoptMemory(
      static_cast<int64_t>(MemoryContextMemAllocated(query->estate->es_query_cxt, true)));
}

void SaveCursorUsage(const QueryDesc* query) {
  CursorUsage* saved = FindCursorUsage(query);
  if (saved == nullptr) {
    MemoryContext context = query->estate->es_query_cxt;
    saved = new (MemoryContextAlloc(context, sizeof(CursorUsage))) CursorUsage();
    saved->callback.func = MarkCursorUsage;
    MemoryContextRegisterResetCallback(context, &saved->callback);
  }
  CheckStatement();
  saved->usage = StatementUsage();
}

}  // namespace columnar::workload
