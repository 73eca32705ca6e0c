#pragma once

// The host is the thread that the program started with. It alone may call PostgreSQL.

namespace columnar {

bool IsHostThread();

namespace internal {
void AskHost(void (*work)(void*), void* argument);
}  // namespace internal

// Runs `work` on the host and waits for it. If it throws, the team stops, and the exception comes
// out of Team::Run. A helper may wait as long as the host takes for a batch, so ask seldom.
template <typename Work>
void RunOnHost(Work&& work) {
  auto* callable = &work;
  internal::AskHost([](void* pointer) { (**static_cast<decltype(callable)*>(pointer))(); },
                    &callable);
}

}  // namespace columnar
