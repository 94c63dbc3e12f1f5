/*
 * The kernel lock guards tasks, memory and all of kernel/linux. Interrupts stay on while it is held
 * or waited for: no interrupt handler takes it. A task that sleeps or yields holds it again after.
 */
#pragma once

#include "common/base.h"

void kernel_lock(void);
void kernel_unlock(void);
