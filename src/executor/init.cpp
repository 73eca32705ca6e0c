#include "executor/init.h"

#include "executor/engine/engine_batches.h"
#include "executor/engine/engine_node.h"
#include "executor/profile/profiles.h"
#include "executor/scan/scan_node.h"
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

constexpr config_enum_entry kEngineUses[] = {
    {"off", static_cast<int>(EngineUse::kOff), false},
    {"on", static_cast<int>(EngineUse::kOn), false},
    {"always", static_cast<int>(EngineUse::kAlways), false},
    {"false", static_cast<int>(EngineUse::kOff), true},
    {"true", static_cast<int>(EngineUse::kOn), true},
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
               "Enables work on batches of rows, in columnar scans and in the engine.",
               &enable_vectorization);
  DefineCustomEnumVariable(
      "columnar.enable_engine", "Enables grouping, joining and sorting in the engine.",
      "\"always\" uses it also where PostgreSQL is expected to be quicker.", &engine_use,
      engine_use, kEngineUses, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
  DefineSwitch("columnar.enable_profile", "Keeps profiles of queries on columnar tables.",
               &enable_profile);
  DefineCustomEnumVariable(
      "columnar.max_simd_level", "Sets the widest vector instructions that kernels may use.",
      nullptr, &max_simd_level, max_simd_level, kSimdLevels, PGC_USERSET, GUC_EXPLAIN, nullptr,
      [](int level, void*) { simd::CapLevel(static_cast<simd::Level>(level)); }, nullptr);
  RegisterCustomScanMethods(&kScanMethods);
  RegisterCustomScanMethods(&kEngineMethods);
  InitEngineBatches();
  InitProfiles();
}

}  // namespace columnar
