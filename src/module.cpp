#include "admin/init.h"
#include "copy/init.h"
#include "executor/init.h"
#include "gapfill/init.h"
#include "index/init.h"
#include "options/init.h"
#include "pg/guard.h"
#include "pg/init.h"
#include "planner/init.h"
#include "rewrite/init.h"
#include "table/init.h"
#include "views/init.h"
#include "worker/init.h"
#include "workload/init.h"

#pragma GCC visibility push(default)
extern "C" {
PG_MODULE_MAGIC;
}
#pragma GCC visibility pop

COLUMNAR_EXPORT void _PG_init() {
  using namespace columnar;
  pg::Entry([] {
    InitBridge();
    InitOptions();
    InitTable();
    InitGapfill();
    InitCopy();
    InitIndex();
    InitExecutor();
    InitViews();
    InitPlanner();
    InitRewrite();
    InitWorkload();
    InitWorker();
    InitAdmin();
    MarkGUCPrefixReserved("columnar");
  });
}
