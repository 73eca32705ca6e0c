#include "executor/init.h"

#include "executor/profiles.h"
#include "executor/restatement_node.h"
#include "executor/scan_node.h"
#include "executor/switches.h"
#include "pg/postgres.h"
#include "vector/simd.h"

namespace columnar {
namespace {

constexpr config_enum_entry kSimdLevels[] = {
    {"scalar", static_cast<int>(simd::Level::kScalar), false},
    {"sse4", static_cast<int>(simd::Level::kSse4), false},
    {"avx2", static_cast<int>(simd::Level::kAvx2), false},
    {"avx512", static_cast<int>(simd::Level::kAvx512), false},
    {nullptr, 0, false}};

int max_simd_level = static_cast<int>(simd::Level::kAvx512);

void DefineSwitch(const char* name, const char* description, bool* value) {
  DefineCustomBoolVariable(name, description, nullptr, value, *value, PGC_USERSET, GUC_EXPLAIN,
                           nullptr, nullptr, nullptr);
}

}  // namespace

void InitExecutor() {
  DefineSwitch("columnar.enable_custom_scan", "Enables the planner's use of columnar scans.",
               &enable_custom_scan);
  DefineSwitch("columnar.enable_vectorization",
               "Enables filtering, aggregating and sorting in batches inside a columnar scan.",
               &enable_vectorization);
  DefineSwitch("columnar.enable_profile", "Keeps profiles of queries on columnar tables.",
               &enable_profile);
  DefineCustomEnumVariable(
      "columnar.max_simd_level", "Sets the widest vector instructions that kernels may use.",
      nullptr, &max_simd_level, max_simd_level, kSimdLevels, PGC_USERSET, GUC_EXPLAIN, nullptr,
      [](int level, void*) { simd::CapLevel(static_cast<simd::Level>(level)); }, nullptr);
  RegisterCustomScanMethods(&kScanMethods);
  RegisterCustomScanMethods(&kRestatementMethods);
  InitProfiles();
}

}  // namespace columnar
