/* The deep sleep of an Intel core, C6. The others reach their highest turbo speed only meanwhile.
 */
#pragma once

#include "arch/x86/instructions.h"

/* Whether the CPU has C6, and keeps time in it. `source` answers CPUID, with zeros for absent
 * leaves. */
bool idle_can_sleep_deeply(struct cpuid (*source)(uint32_t leaf, uint32_t subleaf));

/* Like cpu_wait. Waking takes about 0.1 ms, and finds the core's caches and branch records empty.
 */
void idle_wait_deeply(void);
