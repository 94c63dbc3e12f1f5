/* Finds the IDs of the user that the program runs as. */
#include "tools/bareprof/run/user.h"

#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/host.h"
#include "tools/lib/values.h"

static uint32_t parse_id(const char *text)
{
	return (uint32_t)parse_number("--user", text, 0, UINT32_MAX - 1);
}

void user_choose(struct plan *plan, const char *text)
{
	if (isdigit((unsigned char)*text)) {
		const char *colon = strchrnul(text, ':');
		char *user = format_text("%.*s", (int)(colon - text), text);

		plan->user = parse_id(user);
		plan->group = *colon ? parse_id(colon + 1) : plan->user;
		free(user);
		return;
	}
	const struct passwd *entry = getpwnam(text);

	if (!entry)
		usage_error("--user: this host has no user '%s'; give a name or UID[:GID]", text);
	plan->user = entry->pw_uid;
	plan->group = entry->pw_gid;
}
