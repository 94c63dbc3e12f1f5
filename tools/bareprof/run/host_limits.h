/* What /proc and /sys say about the host's resources. */
#pragma once

#include "common/base.h"

/* The number after `label` on the first line that starts with it, or else `otherwise`. */
uint64_t host_number(const char *path, const char *label, uint64_t otherwise);

/* How many bytes this process may still take, by the host's memory and its cgroups' limits. */
uint64_t host_available_memory(void);
