/* Path lookup, which finds the node that a path names. */
#pragma once

#include "kernel/linux/files/node.h"

#define PATH_FOLLOW     0x1U /* follow a symbolic link in the last component too */
#define PATH_EMPTY      0x2U /* an empty path names the starting point */
#define PATH_MAY_BE_NEW 0x4U /* the last name need not exist */

/* The result of a lookup. It holds no references, so it is valid only until the task sleeps. */
struct lookup {
	struct node *node;   /* NULL for a new name */
	struct node *folder; /* the folder that holds the last component */
	struct entry *entry; /* NULL for a new name, and for a path such as "." */
	bool wants_folder;   /* the path ends in a slash */
	char name[NAME_MAX + 1];
};

/* `base` is a descriptor or AT_FDCWD. path_walk overwrites `path`. */
long path_walk(struct lookup *lookup, int base, char path[PATH_MAX], unsigned flags);
long path_find(struct lookup *lookup, int base, uint64_t path_address, unsigned flags);

/* Converts AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH to PATH_ flags. */
static inline unsigned path_flags(int at_flags)
{
	return (at_flags & AT_SYMLINK_NOFOLLOW ? 0 : PATH_FOLLOW) |
	       (at_flags & AT_EMPTY_PATH ? PATH_EMPTY : 0);
}

/* Checks that a node with this mode can be created under the name that was looked up. */
long lookup_check_new(const struct lookup *lookup, uint32_t mode);

/* Links a node under the name that was looked up, and marks it as made by the program. */
void lookup_link(const struct lookup *lookup, struct node *node);

/*
 * Tells the host, once, that the program did not find `name` in `folder`. `rest` is the remainder
 * of the path. If both are empty, the program listed the folder.
 */
void missed_path(const struct node *folder, const char *name, const char *rest);
