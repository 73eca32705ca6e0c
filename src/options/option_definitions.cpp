#include "options/option_definitions.h"

namespace columnar {
namespace {

using Value = const OptionValue&;

constexpr OptionDefinition kOptionDefinitions[] = {
    {kTimeColumnOption, nullptr,
     [](Value value, TableOptions&) {
       if (value.AsColumns(false).size() != 1) throw value.Invalid("It must name one column.");
     },
     true},
    {kTimeUnitOption, nullptr,
     [](Value value, TableOptions& options) {
       constexpr size_t kUnits = 4;
       options.time_unit = static_cast<TableOptions::TimeUnit>(
           value.AsChoice(
               {"seconds", "milliseconds", "microseconds", "nanoseconds", "s", "ms", "us", "ns"}) %
           kUnits);
     }},
    {kOrderByOption, nullptr, [](Value value, TableOptions&) { value.AsColumns(true); }, true},
    {"partition_interval", "1 day",
     [](Value value, TableOptions& options) {
       options.partition_interval_us = value.AsDuration();
       if (options.partition_interval_us < USECS_PER_SEC) {
         throw value.Invalid("The shortest window is one second.");
       }
     }},
    {kRetentionOption, nullptr,
     [](Value value, TableOptions& options) { options.retention = value.AsInterval(); }},
    {kRetentionSizeOption, nullptr,
     [](Value value, TableOptions& options) { options.retention_bytes = value.AsQuota(); }},
    {"compression", "zstd",
     [](Value value, TableOptions& options) {
       options.compression =
           static_cast<TableOptions::Compression>(value.AsChoice({"none", "lz4", "zstd"}));
     }},
    {kCompressionLevelOption, "0",
     [](Value value, TableOptions& options) {
       options.compression_level = value.AsInteger(0, 22);
     }},
    {kBloomFilterOption, "", [](Value value, TableOptions&) { value.AsColumns(false); }, true},
    {"variant_max_subcolumns", "2048",
     [](Value value, TableOptions& options) {
       options.variant_max_subcolumns = value.AsInteger(0, 10'000);
     }},
    {"compaction_policy", "time_series",
     [](Value value, TableOptions& options) {
       options.compaction_policy = static_cast<TableOptions::CompactionPolicy>(
           value.AsChoice({"time_series", "size_based"}));
     }},
    {"compaction_goal_size", "1GB",
     [](Value value, TableOptions& options) { options.compaction_goal_bytes = value.AsBytes(); }},
    {"compaction_segment_threshold", "1000",
     [](Value value, TableOptions& options) {
       options.compaction_segment_threshold = value.AsInteger(2, 1'000'000);
     }},
    {"compaction_time_threshold", "1 hour",
     [](Value value, TableOptions& options) {
       options.compaction_time_threshold_us = value.AsDuration();
     }},
    {"group_commit_mode", "sync",
     [](Value value, TableOptions& options) {
       options.group_commit_mode =
           static_cast<TableOptions::GroupCommit>(value.AsChoice({"off", "sync", "async"}));
     }},
    {"group_commit_interval", "10s",
     [](Value value, TableOptions& options) {
       options.group_commit_interval_us = value.AsDuration();
     }},
    {"group_commit_size", "128MB",
     [](Value value, TableOptions& options) { options.group_commit_bytes = value.AsBytes(); }},
    {kPartitionMethodOption, nullptr,
     [](Value value, TableOptions&) { value.AsChoice({"columnar"}); }},
};

}  // namespace

std::span<const OptionDefinition> OptionDefinitions() { return kOptionDefinitions; }

const OptionDefinition* FindOptionDefinition(std::string_view name) {
  for (const OptionDefinition& definition : kOptionDefinitions) {
    if (name == definition.name) return &definition;
  }
  return nullptr;
}

}  // namespace columnar
