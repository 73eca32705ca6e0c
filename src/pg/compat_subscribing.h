#pragma once

// Headers for the workers of a subscription.

#include "pg/compat_views.h"

// clang-format off
extern "C" {
#include <catalog/pg_subscription.h>
#include <catalog/pg_subscription_rel.h>
#include <parser/analyze.h>
#include <replication/walreceiver.h>
#include <replication/worker_internal.h>
}
// clang-format on
