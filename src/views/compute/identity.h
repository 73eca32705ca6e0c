#pragma once

// Whose rights and which settings a view's expressions run with. An abort undoes all of it.

#include "views/continuous_view.h"

namespace columnar::views {

struct SavedIdentity {
  Oid user;
  int security;
  int settings_level;  // 0 if no setting was changed
};

// Becomes `user`, security-restricted, with a search_path of pg_catalog alone.
SavedIdentity Become(Oid user);

// The same for the view's owner, with the settings that the view depends on.
SavedIdentity BecomeOwner(const ContinuousView& view);

// Only the settings, for what a plain view would run as its reader.
SavedIdentity UseViewSettings(const ContinuousView& view);

void RestoreIdentity(const SavedIdentity& saved);

// For the rest of the current identity.
void PinSetting(const char* name, const char* value);

// Runs a statement that returns nothing.
void RunStatement(const char* sql);

// Whether the owner may read the view's columns of `source`.
bool OwnerMayRead(const ContinuousView& view, Oid source);

// False if the owner has lost the right to read a source, or is subject to its row-level security,
// or if that is so for the view that this one is on. States are then neither written nor read,
// since they would show the owner too much.
bool OwnerSeesAllRows(const ContinuousView& view);

}  // namespace columnar::views
