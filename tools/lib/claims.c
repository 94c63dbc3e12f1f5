/* Remembers the device and inode of every input and output, to detect conflicts between them. */
#include "tools/lib/claims.h"

#include <argp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/array.h"
#include "tools/lib/intern.h"

struct identity {
	dev_t device;
	ino_t inode;
};

struct input_claim {
	struct identity key;
	const char *value; /* the path */
};

/* A file that does not exist yet is identified by its folder and its name. */
struct output_claim {
	struct identity identity;
	const char *name; /* interned, or NULL */
	const char *claimant;
};

static struct input_claim *inputs; /* a hash map */
static struct output_claim *outputs;

static struct identity identity_of(const struct stat *status)
{
	return (struct identity){status->st_dev, status->st_ino};
}

static const struct output_claim *find_output(struct identity identity, const char *name)
{
	ARRAY_FOREACH(output, outputs)
		if (output->identity.device == identity.device &&
		    output->identity.inode == identity.inode && output->name == name)
			return output;
	return NULL;
}

static _Noreturn void refuse(const char *path, const char *role)
{
	fatal_with(argp_err_exit_status,
		   "the output would replace %s, which is %s; choose another name", path, role);
}

void claim_input(const char *path)
{
	bool is_standard = strcmp(path, "-") == 0;
	struct stat status;

	if ((is_standard ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0 ||
	    !S_ISREG(status.st_mode))
		return;
	struct identity identity = identity_of(&status);

	path = intern_text(is_standard ? "standard input" : path);
	if (find_output(identity, NULL))
		refuse(path, "an input");
	hmput(inputs, identity, path);
}

/* False if nothing at `path` could be replaced. */
static bool identify_output(const char *path, struct output_claim *claim)
{
	struct stat status;
	bool found = stat(path, &status) == 0;

	if (found && !S_ISREG(status.st_mode))
		return false;
	if (!found) {
		char *folder = format_text("%.*s.", (int)(basename(path) - path), path);

		claim->name = intern_text(basename(path));
		found = stat(folder, &status) == 0;
		free(folder);
	}
	if (found)
		claim->identity = identity_of(&status);
	return found;
}

void claim_output(const char *path)
{
	struct output_claim claim = {.claimant = path};

	ARRAY_FOREACH(output, outputs)
		if (output->claimant == path)
			return;
	if (!identify_output(path, &claim))
		return;
	if (hmgeti(inputs, claim.identity) >= 0)
		refuse(hmget(inputs, claim.identity), "an input");
	if (find_output(claim.identity, claim.name))
		refuse(path, "another output");
	arrput(outputs, claim);
}

bool is_claimed_output(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && find_output(identity_of(&status), NULL);
}
