#include "views/definition/view_options.h"

#include <string_view>

#include "pg/nodes.h"

namespace columnar {
namespace {

ViewOptions::Populate ParsePopulate(DefElem* option) {
  const char* value = option->arg == nullptr ? "true" : defGetString(option);
  if (pg_strcasecmp(value, "background") == 0) return ViewOptions::Populate::kBackground;
  bool populate = false;
  if (!parse_bool(value, &populate)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("invalid value for option \"populate\": \"%s\"", value),
            errhint("Valid values are true, false and background."));
  }
  return populate ? ViewOptions::Populate::kNow : ViewOptions::Populate::kNever;
}

const char* PopulateName(ViewOptions::Populate populate) {
  if (populate == ViewOptions::Populate::kBackground) return "background";
  return populate == ViewOptions::Populate::kNow ? "true" : "false";
}

bool ParseSwitch(DefElem* option) {
  bool value = true;
  if (option->arg != nullptr && !parse_bool(defGetString(option), &value)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("invalid value for boolean option \"%s\": \"%s\"", option->defname,
                   defGetString(option)));
  }
  return value;
}

}  // namespace

bool AsksForContinuous(const List* options) {
  for (auto* option : Each<DefElem*>(options)) {
    if (strcmp(option->defname, "continuous") == 0) return ParseSwitch(option);
  }
  return false;
}

bool IsViewOption(const char* name) {
  for (const std::string_view known :
       {"continuous", "populate", "keep_history", "follow_joins", "retention", "time_zone",
        "target", "time_column", "security_invoker"}) {
    if (known == name) return true;
  }
  return false;
}

void SetViewOption(ViewOptions* options, DefElem* option, bool reset) {
  const std::string_view name = option->defname;
  if (name == "populate") {
    options->populate = reset ? ViewOptions::Populate::kNow : ParsePopulate(option);
  } else if (name == "keep_history") {
    options->keep_history = reset || ParseSwitch(option);
  } else if (name == "follow_joins") {
    options->follow_joins = reset || ParseSwitch(option);
  } else if (name == "security_invoker") {
    options->security_invoker = !reset && ParseSwitch(option);
  } else if (name == "time_column") {
    options->time_column = reset ? nullptr : defGetString(option);
  } else if (name == "retention") {
    options->retention = reset ? nullptr : defGetString(option);
    if (!reset) ParsePositiveInterval("retention", options->retention);
  } else if (name == "time_zone") {
    options->time_zone = defGetString(option);
    if (pg_tzset(options->time_zone) == nullptr) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("time zone \"%s\" not recognized", options->time_zone));
    }
  } else if (name == "target") {
    const bool is_identifier = option->arg != nullptr && IsA(option->arg, TypeName);
    options->target = is_identifier ? NameListToQuotedString(castNode(TypeName, option->arg)->names)
                                    : defGetString(option);
  }
}

List* EncodeViewOptions(const ViewOptions& options) {
  List* encoded = ListOf({makeString(psprintf("format=%d", options.format))});
  const auto add = [&](const char* name, const char* value) {
    if (value != nullptr) encoded = lappend(encoded, makeString(psprintf("%s=%s", name, value)));
  };
  add("populate", PopulateName(options.populate));
  add("keep_history", options.keep_history ? "true" : "false");
  add("follow_joins", options.follow_joins ? "true" : "false");
  add("retention", options.retention);
  add("time_zone", options.time_zone);
  add("time_column", options.time_column);
  if (options.time_key >= 0) add("time_key", psprintf("%d", options.time_key));
  if (options.security_invoker) add("security_invoker", "true");
  return encoded;
}

ViewOptions DecodeViewOptions(char** arguments, int count) {
  const std::string_view format = count == 0 ? "" : arguments[0];
  if (format != "format=1" && format != "format=2") {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("continuous view has a format that this release cannot read"));
  }
  ViewOptions options;
  options.format = format.back() - '0';
  options.time_zone = "UTC";
  for (int i = 1; i < count; ++i) {
    char* name = pstrdup(arguments[i]);
    char* separator = strchr(name, '=');
    if (separator == nullptr) continue;
    *separator = '\0';
    if (strcmp(name, "time_key") == 0) options.time_key = pg_strtoint32(separator + 1);
    SetViewOption(&options, makeDefElem(name, AsNode(makeString(separator + 1)), -1), false);
  }
  return options;
}

char* FormatViewOptions(const ViewOptions& options, bool with_time_zone, bool with_joins) {
  StringInfoData text;
  initStringInfo(&text);
  appendStringInfoString(&text, "continuous");
  if (options.populate != ViewOptions::Populate::kNow) {
    appendStringInfo(&text, ", populate = %s", PopulateName(options.populate));
  }
  if (!options.keep_history) appendStringInfoString(&text, ", keep_history = false");
  if (with_joins && !options.follow_joins) appendStringInfoString(&text, ", follow_joins = false");
  if (options.security_invoker) appendStringInfoString(&text, ", security_invoker = true");
  const auto add_quoted = [&](const char* name, const char* value) {
    if (value != nullptr) appendStringInfo(&text, ", %s = %s", name, quote_literal_cstr(value));
  };
  add_quoted("retention", options.retention);
  add_quoted("time_column", options.time_column);
  add_quoted("target", options.target);
  if (with_time_zone) add_quoted("time_zone", options.time_zone);
  return text.data;
}

Interval* ParsePositiveInterval(const char* name, const char* value) {
  auto* interval = DatumGetIntervalP(DirectFunctionCall3(
      interval_in, CStringGetDatum(value), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
  // Longer ones would overflow when taken from the present.
  constexpr double kMostDays = 1000 * DAYS_PER_YEAR;
  const double days = static_cast<double>(interval->month) * DAYS_PER_MONTH + interval->day +
                      static_cast<double>(interval->time) / USECS_PER_DAY;
  if (days <= 0 || days > kMostDays) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("invalid value for option \"%s\": \"%s\"", name, value),
            errdetail("It must be above zero and at most 1000 years."));
  }
  return interval;
}

}  // namespace columnar
