#pragma once

#include <array>
#include <span>
#include <string_view>

#include "options/option_value.h"
#include "options/stored_options.h"
#include "options/table_options.h"

namespace columnar {

inline constexpr char kTimeColumnOption[] = "time_column";
inline constexpr char kOrderByOption[] = "order_by";
inline constexpr char kBloomFilterOption[] = "bloom_filter_columns";
inline constexpr char kRetentionOption[] = "retention";
inline constexpr char kRetentionSizeOption[] = "retention_size";
// The options that drop rows.
inline constexpr std::array kRetentionOptions = {kRetentionOption, kRetentionSizeOption};
inline constexpr char kTimeUnitOption[] = "time_unit";
inline constexpr char kCompressionLevelOption[] = "compression_level";
// Stands for USING columnar on a partitioned table, which PostgreSQL only allows from 17 on.
inline constexpr char kPartitionMethodOption[] = "partition_access_method";

struct OptionDefinition {
  const char* name;
  // Null where the default is none, or depends on the table.
  const char* default_text;
  // Checks the value and puts it into the options; column names are only checked for syntax.
  void (*apply)(const OptionValue& value, TableOptions& options);
  bool names_columns = false;
};

std::span<const OptionDefinition> OptionDefinitions();

inline bool HasRetention(const StoredOptions& options) {
  return options.contains(kRetentionOption) || options.contains(kRetentionSizeOption);
}

// Null for an option that is not ours.
const OptionDefinition* FindOptionDefinition(std::string_view name);

}  // namespace columnar
