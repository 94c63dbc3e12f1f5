/* The host files that are packed into the plan for the guest. The process has one such set. */
#pragma once

#include <sys/types.h>

#include "common/base.h"

/* QEMU and GRUB load the plan in one piece, below 2 GiB. */
#define PACK_LIMIT (1900 * MIB)

struct packed {
	char *key;    /* the guest's path: absolute, through no symbolic link */
	char *source; /* the host's path of a regular file, or the target of a link */
	mode_t mode;
	int64_t modified;
	uint64_t size;
};

/*
 * Packs what `path` names at the same path, with the folders and symbolic links on the way; a
 * folder is left empty. Returns the path without links, which stays valid. Returns NULL with errno,
 * and packs nothing, for what is missing, unreadable, a device, or under /dev, /proc or /sys.
 */
const char *pack_path(const char *path);

/* Packs a file, or a folder and all in it, at `guest`; NULL for the same path. Failure is fatal. */
void pack_tree(const char *host, const char *guest);

/*
 * A file that is packed by name is an input, which no output may replace. One that only lies in a
 * packed folder may be an earlier run's output. If this run is to replace it, the guest does not
 * get it, and it becomes an input when the program misses it.
 */
bool pack_is_left_out(const struct packed *entry);
void pack_claim_missed(const char *path);

/* Counts bytes that the plan holds besides the files. Passing PACK_LIMIT is fatal. */
void pack_reserve(uint64_t size, const char *what);

/* How many more bytes fit. */
uint64_t pack_room(void);

/* Whether the guest has nothing at an absolute path where the host has something to pack. */
bool pack_lacks(const char *path);

/* Whether the guest makes its own files at this absolute path. */
bool pack_is_generated(const char *path);

/* In the order of packing. An entry moves when more is packed. */
size_t pack_count(void);
const struct packed *pack_entry(size_t index);

/* The working directory, here and in the guest. */
const char *pack_directory(void);
