// A policy's value is installed as the session's default, with the source "override". So RESET,
// DISCARD and a rollback all come back to it, and any other source means that it has been SET.

#include "workload/imposed_settings.h"

#include <algorithm>
#include <cstring>

#include "pg/compat_workload.h"
#include "pg/guard.h"

extern "C" {
#include <postmaster/interrupt.h>
}

namespace columnar::workload {
namespace {

struct ImposedSetting {
  config_generic* record;
  std::string earlier_default;
  GucSource earlier_source;
  TimestampTz file_read_at;
};

std::vector<ImposedSetting> imposed_settings;
std::string imposing_name;  // Of the policy; empty for none.
std::vector<Setting> imposing_settings;

// The flags rule out the role, a transaction's modes and the paths of libraries.
bool CanBeImposed(const config_generic& record) {
  return (record.context == PGC_USERSET || record.context == PGC_SUSET) &&
         (record.flags & (GUC_NO_RESET_ALL | GUC_SUPERUSER_ONLY)) == 0 &&
         std::strcmp(record.name, "client_encoding") != 0;
}

// A value that this session cannot take is logged: an error would fail every statement.
bool SetDefault(const char* name, const char* value, GucSource source) {
  return pg::Call([&] {
    return set_config_option(name, value, PGC_SUSET, source, GUC_ACTION_SET, true, LOG, false) != 0;
  });
}

// A source yields only to an equal or higher one, so ours is lowered first. PostgreSQL does the
// same when a line is removed from its configuration file.
void Lift(const ImposedSetting& setting) {
  const auto lower = [](GucSource& source) {
    if (source == PGC_S_OVERRIDE) source = PGC_S_DYNAMIC_DEFAULT;
  };
  config_generic* record = setting.record;
  lower(record->source);
  lower(record->reset_source);
  for (GucStack* saved = record->stack; saved != nullptr; saved = saved->prev) lower(saved->source);
  SetDefault(record->name, setting.earlier_default.c_str(),
             std::max(setting.earlier_source, PGC_S_DYNAMIC_DEFAULT));
  // What the configuration file said meanwhile was outranked, and is forgotten.
  if (setting.file_read_at != PgReloadTime) ConfigReloadPending = true;
}

void Impose(const Setting& setting) {
  config_generic* record = pg::Call([&] { return pg::FindDefinedSetting(setting.name.c_str()); });
  if (record == nullptr || !CanBeImposed(*record)) {
    pg::Report(LOG, Format("workload policy \"%s\" cannot set \"%s\" in this session",
                           imposing_name.c_str(), setting.name.c_str()));
    return;
  }
  const char* earlier = pg::Call([&] { return GetConfigOptionResetString(record->name); });
  imposed_settings.push_back(
      {record, earlier != nullptr ? earlier : "", record->reset_source, PgReloadTime});
  if (!SetDefault(record->name, setting.value.c_str(), PGC_S_OVERRIDE)) imposed_settings.pop_back();
}

}  // namespace

void CheckMayImpose(const Setting& setting) {
  const char* name = setting.name.c_str();
  const config_generic* record = pg::Call([&] { return pg::FindDefinedSetting(name); });
  if (record == nullptr) {
    throw Error(ERRCODE_UNDEFINED_OBJECT,
                Format("unrecognized configuration parameter \"%s\"", name));
  }
  if (!CanBeImposed(*record)) {
    throw Error(ERRCODE_CANT_CHANGE_RUNTIME_PARAM,
                Format("parameter \"%s\" cannot be set by a workload policy", name));
  }
  const bool is_superuser = pg::Call([] { return superuser(); });
  if (!is_superuser && setting.name == "search_path") {
    throw Error(ERRCODE_INSUFFICIENT_PRIVILEGE,
                "permission denied to set parameter \"search_path\" in a workload policy")
        .Detail("It would let the policy's author run code as other users.");
  }
  pg::Call([&] {
    set_config_option(name, setting.value.c_str(), is_superuser ? PGC_SUSET : PGC_USERSET,
                      PGC_S_SESSION, GUC_ACTION_SET, false, ERROR, false);
  });
}

bool ImposeSettings(const Policy* policy) {
  const Policy none;
  const Policy& wanted = policy != nullptr ? *policy : none;
  if (wanted.name == imposing_name && wanted.actions.settings == imposing_settings) return false;
  imposing_name = wanted.name;
  imposing_settings = {Setting()};  // Should this fail halfway, the next call starts over.
  for (; !imposed_settings.empty(); imposed_settings.pop_back()) Lift(imposed_settings.back());
  for (const Setting& setting : wanted.actions.settings) Impose(setting);
  imposing_settings = wanted.actions.settings;
  return true;
}

bool HasImposedSettings() { return !imposed_settings.empty(); }

void ReimposeSettings(Reimpose which) {
  for (const ImposedSetting& setting : imposed_settings) {
    const config_generic& record = *setting.record;
    if (record.source == PGC_S_OVERRIDE || IsInParallelMode()) continue;
    const bool limits_resources = record.group >= RESOURCES_MEM && record.group < WAL_SETTINGS;
    if (which == Reimpose::kResourceLimits && !limits_resources) continue;
    set_config_option(record.name, nullptr, PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SET, true, LOG,
                      false);
    if (which == Reimpose::kAllWithNotice) {
      ereport(NOTICE, errmsg("workload policy \"%s\" keeps \"%s\" at \"%s\"", imposing_name.c_str(),
                             record.name, GetConfigOptionByName(record.name, nullptr, false)));
    }
  }
}

}  // namespace columnar::workload
