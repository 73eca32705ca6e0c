#pragma once

#include <cstdint>

#include "pg/postgres.h"

namespace columnar {

struct ViewOptions {
  enum class Populate : uint8_t { kNow, kNever, kBackground };

  Populate populate = Populate::kNow;
  bool keep_history = true;
  bool follow_joins = true;
  bool security_invoker = false;
  const char* retention = nullptr;    // an interval
  const char* time_zone = nullptr;    // the one that the view was created in
  const char* target = nullptr;       // as the user wrote it; set only while the view is created
  const char* time_column = nullptr;  // as the user named it; `time_key` is what counts

  // These are stored with the options, and are not the user's to set.
  int format = 2;
  int time_key = -1;  // the key that time goes by; -1 for the first that can be one
};

// Whether a WITH list asks for a continuous view.
bool AsksForContinuous(const List* options);

// Whether `name` is one of the options above.
bool IsViewOption(const char* name);

// Applies one of them; `reset` restores its default.
void SetViewOption(ViewOptions* options, DefElem* option, bool reset);

// The stored form: a list of "name=value" String nodes, led by the version of the state's format.
List* EncodeViewOptions(const ViewOptions& options);
ViewOptions DecodeViewOptions(char** arguments, int count);

// The options that differ from their defaults, as a WITH clause would list them.
char* FormatViewOptions(const ViewOptions& options, bool with_time_zone, bool with_joins);

// Parses the value of the option `name`, which must be above zero.
Interval* ParsePositiveInterval(const char* name, const char* value);

}  // namespace columnar
