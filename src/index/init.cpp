#include "index/init.h"

#include "index/binding.h"
#include "index/index_options.h"
#include "index/index_rules.h"
#include "index/part_keeper.h"

namespace columnar {

void InitIndex() {
  DefineCustomBoolVariable(
      "columnar.enable_inverted_index", "Lets scans of columnar tables use inverted indexes.",
      nullptr, &enable_inverted_index, true, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
  DefineIndexOptions();
  InstallIndexRules();
  InstallMatchBinding();
  static PartKeeper part_keeper;
  segment_observer = &part_keeper;
}

}  // namespace columnar
