#pragma once

#include "pg/hooks.h"
#include "views/continuous_view.h"

namespace columnar::views {

// These run the statement, whether it asks for a continuous view or not.
void CreateView(const pg::UtilityCall& call);
void CreateContinuousOrMaterializedView(const pg::UtilityCall& call);

struct Legacy;

struct NewView {
  Oid view;  // an ordinary view with the right columns
  Query* definition;
  ViewOptions options;
  bool is_unused = false;  // nothing can rely on the types of its columns yet
  const Legacy* legacy = nullptr;
};

void MakeContinuous(const NewView& wanted);

// Raises an error if the view cannot have security_invoker.
void PrepareForInvokers(const ContinuousView& view);

// Raises an error if `relation` is a continuous view or a part of one.
void CheckNotReplaced(Oid relation);

}  // namespace columnar::views
