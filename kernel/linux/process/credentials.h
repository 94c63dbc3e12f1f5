/* User and group IDs. They decide who may change them and who owns a new file, and nothing else. */
#pragma once

#include "kernel/linux/abi.h"

#define NO_ID      UINT32_MAX /* in a call that sets IDs, it means no change */
#define MAX_GROUPS 64

struct ids {
	uint32_t real, effective, saved;
};

struct credentials {
	struct ids user, group;
	uint32_t group_count, groups[MAX_GROUPS];
};

struct owner {
	uint32_t user, group;
};

/* The user that the run starts as. It owns every file that the program has not made. */
struct owner first_owner(void);

/* Makes the current process that user. */
void credentials_start(struct owner owner);

/* Returns the effective IDs of the current process. */
struct owner current_owner(void);

/* These serve the calls for user IDs, or with `of_group` their twins for group IDs. */
long ids_get(bool of_group, bool effective);
long ids_get_all(bool of_group, uint64_t real, uint64_t effective, uint64_t saved);
long ids_set(bool of_group, uint32_t id);
long ids_set_pair(bool of_group, uint32_t real, uint32_t effective);
long ids_set_all(bool of_group, uint32_t real, uint32_t effective, uint32_t saved);
