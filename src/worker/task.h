#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace columnar {

// The kinds of background work on one relation. Each fails and is retried by itself.
enum class Task : uint8_t { kInspect, kRetention, kGroupCommit, kReclaim, kIndex, kMerge, kView };

inline constexpr std::array kTaskNames = {"inspection", "retention", "group commit", "reclaim",
                                          "index",      "merge",     "view"};

inline const char* NameOf(Task task) { return kTaskNames[static_cast<size_t>(task)]; }

// A value for each task.
template <typename T>
struct ByTask {
  std::array<T, kTaskNames.size()> values{};

  T& operator[](Task task) { return values[static_cast<size_t>(task)]; }
  const T& operator[](Task task) const { return values[static_cast<size_t>(task)]; }
  bool operator==(const ByTask&) const = default;
};

}  // namespace columnar
