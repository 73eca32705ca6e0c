#include "views/compute/identity.h"

#include "pg/nodes.h"
#include "views/catalog/view_catalog.h"
#include "views/definition/definition.h"
#include "views/definition/program.h"

namespace columnar::views {
namespace {

void SwitchUser(const SavedIdentity& saved, Oid user) {
  SetUserIdAndSecContext(
      user, saved.security | SECURITY_LOCAL_USERID_CHANGE | SECURITY_RESTRICTED_OPERATION);
}

void PinSearchPath() { PinSetting("search_path", "pg_catalog, pg_temp"); }

}  // namespace

SavedIdentity SaveIdentity() {
  SavedIdentity saved{};
  GetUserIdAndSecContext(&saved.user, &saved.security);
  return saved;
}

SavedIdentity Become(Oid user) {
  SavedIdentity saved = SaveIdentity();
  saved.settings_level = NewGUCNestLevel();
  SwitchUser(saved, user);
  PinSearchPath();
  return saved;
}

SavedIdentity BecomeOwner(const ContinuousView& view) {
  const SavedIdentity saved = UseViewSettings(view);
  SwitchUser(saved, view.owner);
  return saved;
}

SavedIdentity UseViewSettings(const ContinuousView& view) {
  SavedIdentity saved = SaveIdentity();
  const bool runs_user_code = view.program->runs_user_code;
  const bool needs_zone =
      (runs_user_code || view.settings != SettingUse::kNone) && session_timezone != view.time_zone;
  const bool needs_formats = view.settings == SettingUse::kFormats;
  // Most views need nothing, and their single-row inserts would feel the cost.
  if (!runs_user_code && !needs_zone && !needs_formats) return saved;
  saved.settings_level = NewGUCNestLevel();
  if (runs_user_code) PinSearchPath();
  if (needs_zone) PinSetting("TimeZone", view.options.time_zone);
  if (needs_formats) PinFormats();
  return saved;
}

void RestoreIdentity(const SavedIdentity& saved) {
  if (saved.settings_level != 0) AtEOXact_GUC(false, saved.settings_level);
  SetUserIdAndSecContext(saved.user, saved.security);
}

void PinSetting(const char* name, const char* value) {
  set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

void PinFormats() {
  PinSetting("DateStyle", "ISO, MDY");
  PinSetting("IntervalStyle", "postgres");
  PinSetting("extra_float_digits", "1");
  PinSetting("bytea_output", "hex");
  for (const char* locale : {"lc_monetary", "lc_numeric", "lc_time"}) PinSetting(locale, "C");
}

void RunStatement(const char* sql) {
  SPI_connect();
  const int result = SPI_execute(sql, false, 0);
  if (result < 0) elog(ERROR, "could not run \"%s\": %s", sql, SPI_result_code_string(result));
  SPI_finish();
}

}  // namespace columnar::views
