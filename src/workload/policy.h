#pragma once

// What a policy says, and the small language that it is written in.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace columnar::workload {

inline constexpr char kDefaultGroup[] = "normal";
inline constexpr char kGroupSetting[] = "columnar.workload_group";

// What a statement has used so far.
struct Usage {
  int64_t microseconds = 0;
  int64_t rows = 0;
  int64_t bytes = 0;
  int64_t peak_memory = 0;
};

// Holds while a measure is at least, or below, a bound.
struct Threshold {
  int64_t Usage::*measure;
  bool at_least;
  int64_t bound;
};

struct UserCondition {
  std::string name;
  bool equal;
};

struct Conditions {
  std::vector<Threshold> thresholds;
  std::vector<UserCondition> users;

  bool HoldFor(std::string_view user) const;

  // Safe in a signal handler.
  bool HoldFor(const Usage& usage) const {
    for (const Threshold& threshold : thresholds) {
      if ((usage.*threshold.measure >= threshold.bound) != threshold.at_least) return false;
    }
    return true;
  }
};

enum class ActionKind { kCancel, kLog, kSet };

struct Setting {
  std::string name;
  std::string value;

  bool operator==(const Setting&) const = default;
};

struct Actions {
  ActionKind kind = ActionKind::kCancel;
  std::vector<Setting> settings;  // All but the group.
  std::string group;              // Where the policy sends the session; empty for nowhere.
};

struct Policy {
  int64_t id = 0;
  int version = 0;
  int priority = 0;
  std::string name;
  std::string group;  // The one that it is restricted to; empty for none.
  std::string conditions_text;
  Conditions conditions;
  Actions actions;
};

// Both throw an Error that names what is wrong.
Conditions ParseConditions(std::string_view text);
Actions ParseActions(std::string_view text);

}  // namespace columnar::workload
