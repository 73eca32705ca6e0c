#include "ingest/load/interruption.h"

#include <poll.h>

#include <atomic>
#include <csignal>

namespace columnar::ingest {
namespace {

std::atomic<bool> has_signal = false;

}  // namespace

void CatchInterruption() {
  struct sigaction action {};
  action.sa_handler = [](int) { has_signal = true; };
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool is_interrupted() { return has_signal; }

void Pause(int millis) { poll(nullptr, 0, millis); }

}  // namespace columnar::ingest
