/* Checks of the kernel's own rules, and what happens when one is broken. Safe in NMI. */
#pragma once

#include "common/base.h"

/* Sends the message, a backtrace and the samples taken so far, and stops the machine. */
_Noreturn void panic(const char *pattern, ...) PRINTF(1, 2);

/* The build defines this as 1 for the checked kernel, which only tests boot. */
#ifndef KERNEL_CHECKED
#define KERNEL_CHECKED 0
#endif

#define ASSERT(condition) \
	(likely(condition) ? (void)0 : panic("%s:%d: %s", __FILE__, __LINE__, #condition))

/* For hot paths. Only the checked kernel evaluates the condition. */
#define DEBUG_ASSERT(condition) (KERNEL_CHECKED ? ASSERT(condition) : (void)0)
