#pragma once

// Views are recorded in pg_trigger and nowhere else. This reads and edits those rows, and takes no
// lock on the relations.

#include "views/catalog/own_functions.h"
#include "views/continuous_view.h"

namespace columnar::views {

struct TriggerRow {
  Oid oid;
  Oid table;
  Oid function;
  int16 type;
  bool is_internal;
  char firing;  // TRIGGER_FIRES_ALWAYS, for one
  int argument_count;
  char** arguments;
  char* condition;  // as nodeToString wrote it, or null
};

// Null if there is none.
TriggerRow* ReadTrigger(Oid trigger);
// These return TriggerRows.
List* TriggersOn(Oid table, OwnFunction function);
List* TriggersDependingOn(Oid catalog, Oid object, OwnFunction function);

// The OIDs of the objects in `dependent_catalog`, or in any, that depend on `object`.
List* DependentsOf(Oid catalog, Oid object, Oid dependent_catalog);
bool IsRowTypeUsed(Oid relation);

void SetTriggerArguments(Oid trigger, const List* arguments);
void SetTriggerFiresAlways(Oid trigger);

// The trigger on a state table that names the view's other relations and holds its options.
struct Marker : ViewRelations {
  Oid trigger;
  ViewOptions options;
};

Marker* DecodeMarker(const TriggerRow& trigger);
// Of the view that `relation` is, or is a part of; null for any other relation.
Marker* FindMarker(Oid relation);
List* AllMarkers();

}  // namespace columnar::views
