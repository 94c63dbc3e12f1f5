/* perf's branch filters. */
#include <string.h>
#include <strings.h>

#include "tools/bareprof/events/parts.h"

#define BRANCHES_ANY_RING (BRANCHES_USER | BRANCHES_KERNEL)

/* As in perf, system calls and interrupts are calls, and the ways back from them are returns. */
static const struct {
	const char *name;
	uint32_t bits;
} filters[] = {
	{"u", BRANCHES_USER},
	{"k", BRANCHES_KERNEL},
	{"any", BRANCHES_ANY_TYPE},
	{"any_call", BRANCHES_CALL | BRANCHES_INDIRECT_CALL | BRANCHES_FAR},
	{"any_ret", BRANCHES_RETURN | BRANCHES_FAR},
	{"call", BRANCHES_CALL},
	{"ind_call", BRANCHES_INDIRECT_CALL},
	{"cond", BRANCHES_CONDITIONAL},
	{"ind_jmp", BRANCHES_INDIRECT_JUMP},
};

static uint32_t find_filter(const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(filters); i++)
		if (strlen(filters[i].name) == length &&
		    !strncasecmp(name, filters[i].name, length))
			return filters[i].bits;
	return 0;
}

bool events_parse_branches(const char *list, uint32_t *filter, struct events_error *error)
{
	uint32_t all = 0;

	do {
		size_t length = strcspn(list, ",");
		uint32_t bits = find_filter(list, length);

		if (!bits)
			return events_fail(
				error,
				"unknown branch filter '%.*s'; the filters are any, "
				"any_call, any_ret, call, ind_call, cond, ind_jmp, u and k",
				(int)min_u64(length, 64), list);
		all |= bits;
		list += length;
	} while (*list++);
	if (!(all & BRANCHES_ANY_TYPE))
		all |= BRANCHES_ANY_TYPE;
	*filter = all & BRANCHES_ANY_RING ? all : all | BRANCHES_ANY_RING;
	return true;
}
