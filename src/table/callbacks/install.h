#pragma once

// Each file in this folder gives the access method's routine one group of its callbacks.

#include "pg/guard.h"

namespace columnar {

// kGuarded<F> is F as PostgreSQL may call it.
template <auto Function>
inline constexpr decltype(Function) kGuarded =
    [](auto... arguments) { return pg::Entry([&] { return Function(arguments...); }); };

void InstallScanCallbacks(TableAmRoutine& routine);
void InstallSamplingCallbacks(TableAmRoutine& routine);
void InstallFetchCallbacks(TableAmRoutine& routine);
void InstallModifyCallbacks(TableAmRoutine& routine);
void InstallIndexBuildCallbacks(TableAmRoutine& routine);
void InstallFileCallbacks(TableAmRoutine& routine);
void InstallClusterCallback(TableAmRoutine& routine);
void InstallVacuumCallback(TableAmRoutine& routine);

}  // namespace columnar
