/* From paths to nodes. */
#pragma once

#include "kernel/linux/files/node.h"

#define PATH_FOLLOW     0x1U /* a link at the end, too */
#define PATH_EMPTY      0x2U /* an empty path names the starting point */
#define PATH_MAY_BE_NEW 0x4U /* the last name need not exist */

/* Where a path leads. It holds no references, so it is good until the task sleeps. */
struct place {
	struct node *node;   /* NULL for a new name */
	struct node *folder; /* of the last name */
	struct entry *entry; /* NULL for a new name, or a path that ends in none, such as "." */
	bool wants_folder;   /* the path ends in a slash */
	char name[NAME_MAX + 1];
};

/* `base` is a descriptor or AT_FDCWD. path_walk overwrites `path`. */
long path_walk(struct place *place, int base, char path[PATH_MAX], unsigned flags);
long path_find(struct place *place, int base, uint64_t path_address, unsigned flags);

/* For the flags AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. */
static inline unsigned path_flags(int at_flags)
{
	return (at_flags & AT_SYMLINK_NOFOLLOW ? 0 : PATH_FOLLOW) |
	       (at_flags & AT_EMPTY_PATH ? PATH_EMPTY : 0);
}

/* Whether a node of this mode can get the place's name, which is new. */
long place_check_new(const struct place *place, uint32_t mode);

/* Gives a node the place's name, on behalf of the program. */
void place_name(const struct place *place, struct node *node);

/*
 * Tells the host, once, that the program looked for a name in a folder and the path `rest` beyond
 * it. With both empty, it listed the folder.
 */
void missed_path(const struct node *folder, const char *name, const char *rest);
