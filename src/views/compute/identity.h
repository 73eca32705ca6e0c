#pragma once

// Whose rights and which settings a view's expressions run with. An abort undoes all of it.

#include "views/continuous_view.h"

namespace columnar::views {

struct SavedIdentity {
  Oid user;
  int security;
  int settings_level;  // 0 if no setting was changed
};

// Changes nothing.
SavedIdentity SaveIdentity();

// Becomes `user`, security-restricted, with a search_path of pg_catalog alone.
SavedIdentity Become(Oid user);

// The same for the view's owner, with the settings that the view depends on.
SavedIdentity BecomeOwner(const ContinuousView& view);

// Only the settings, for what a plain view would run as its reader.
SavedIdentity UseViewSettings(const ContinuousView& view);

void RestoreIdentity(const SavedIdentity& saved);

// For the rest of the current identity.
void PinSetting(const char* name, const char* value);
// Those that decide how values are turned into text and back.
void PinFormats();

// Runs a statement that returns nothing.
void RunStatement(const char* sql);

}  // namespace columnar::views
