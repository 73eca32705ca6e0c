#include "pg/fault_point.h"

#include <csignal>
#include <cstdlib>
#include <new>
#include <string_view>

#include "pg/guard.h"

namespace columnar::pg {
namespace {

char* fault_setting = nullptr;
int64_t times_reached = 0;

void WaitForTest() {
  LOCKTAG tag;
  SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, 0, 0, 1);
  LockAcquire(&tag, ShareLock, false, false);
  LockRelease(&tag, ShareLock, false);
}

void KillAfterFlush() {
  XLogFlush(XactLastRecEnd);
  raise(SIGKILL);
}

}  // namespace

void FaultPoint(const char* name) {
  if (fault_setting == nullptr || *fault_setting == '\0') return;
  const std::string_view setting = fault_setting;
  const size_t name_end = setting.find(':');
  if (name_end == std::string_view::npos || setting.substr(0, name_end) != name) return;
  const size_t action_end = setting.find(':', name_end + 1);
  const std::string_view action = setting.substr(name_end + 1, action_end - name_end - 1);
  const int64_t first =
      action_end == std::string_view::npos ? 1 : std::atoll(fault_setting + action_end + 1);
  if (++times_reached < first) return;

  if (action == "kill") {
    Call([] { KillAfterFlush(); });
  } else if (action == "wait") {
    Call([] { WaitForTest(); });
  } else if (action == "memory") {
    throw std::bad_alloc();
  } else {
    throw Error(ERRCODE_INTERNAL_ERROR, Format("injected fault at \"%s\"", name));
  }
}

void DefineFaultPointSetting() {
  DefineCustomStringVariable(
      "columnar.fault_point", "Interrupts a write at a named point, for tests.", nullptr,
      &fault_setting, "", PGC_SUSET, GUC_NOT_IN_SAMPLE | GUC_NO_SHOW_ALL, nullptr,
      [](const char*, void*) { times_reached = 0; }, nullptr);
}

}  // namespace columnar::pg
