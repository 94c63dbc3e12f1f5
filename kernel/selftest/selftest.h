/*
 * The commands that run no program. Both are called on the boot CPU without the kernel lock, write
 * with print(), and return the exit status.
 */
#pragma once

#include "common/plan.h"

uint32_t selftest_run(const struct plan *plan);
uint32_t selftest_list(const struct plan *plan);
