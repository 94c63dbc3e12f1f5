/* The host files that an image or a sealed run holds. The process has one such set. */
#pragma once

#include <sys/stat.h>

#include "common/base.h"

/* QEMU and GRUB load the plan in one piece, below 2 GiB. */
#define PACK_LIMIT (1900 * MIB)

struct file_identity {
	dev_t device;
	ino_t inode;
};

/* An element of a hash map of array.h. */
struct file_numbers {
	struct file_identity key;
	uint32_t value;
};

struct packed {
	char *key;    /* the guest's path: absolute, through no symbolic link */
	char *source; /* the host's path of a regular file, or the target of a link */
	mode_t mode;
	struct timespec modified;
	uint64_t size;
	struct file_identity identity;
	uint32_t name_count; /* more than 1 if its hard links on the host are links in the guest too
			      */
	bool is_unread;      /* the guest is to see a regular file's name and size, and no more */
};

/* Describes the host's file, folder or link for the path `guest`, which is not copied. */
struct packed packed_from(const char *guest, const char *host, const struct stat *status);

/* Takes over the entry's source, and replaces any entry for the same path. */
void pack_put(struct packed entry);

/* Returns the entry for a path through no symbolic link, or NULL. */
const struct packed *pack_find(const char *guest);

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
 * get it, and it becomes an input when the program misses it. An unread file is left out too.
 */
bool pack_is_left_out(const struct packed *entry);
void pack_claim_missed(const char *path);

/* Whether the guest has nothing at an absolute path where the host has something to pack. */
bool pack_lacks(const char *path);

/* Whether the guest makes its own files at this absolute path. */
bool pack_is_generated(const char *path);

/* In the order of packing. An entry moves when more is packed. */
size_t pack_count(void);
const struct packed *pack_entry(size_t index);

/* The working directory, here and in the guest. */
const char *pack_directory(void);
