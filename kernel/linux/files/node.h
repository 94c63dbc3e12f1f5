/* The file system, which is all in memory. A node is what Unix calls an inode. */
#pragma once

#include <bsd/sys/tree.h>

#include "common/plan.h"
#include "kernel/linux/process/credentials.h"
#include "kernel/linux/user.h"

#define FILE_MAX_SIZE (UINT64_C(1) << 47)
#define PERMISSIONS   07777U
#define READABLE      0444U
#define READ_WRITE    0666U
#define SEARCHABLE    0755U
#define EVERYTHING    0777U
#define EXECUTABLE    0111U
#define WRITE_SEALS   (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE)

/* One name of a node in a folder. It holds a reference to the node. */
struct entry {
	struct node *folder, *node;
	uint64_t position; /* a hash of the name, so listings survive changes to the folder */
	bool fresh;        /* made by the program */
	RB_ENTRY(entry) in_folder;
	LIST_ENTRY(entry) of_node;
	const char *name;
};

struct node {
	uint32_t mode;
	unsigned references;
	struct owner owner;
	uint64_t number; /* st_ino */
	uint64_t device; /* st_rdev */
	uint64_t size;
	struct timespec modified;
	LIST_HEAD(, entry) names;
	unsigned name_count;
	unsigned unseen_names;       /* its other hard links on the host */
	uint32_t host_file;          /* the host's number for it, or 0; see host.h */
	const struct entry *sent_as; /* the first name under which the host got it, or NULL */
	bool generated; /* part of /dev, /proc or /sys: the program cannot change its names */
	bool subject_is_thread;
	int subject; /* in /proc, the process or thread that it describes, or 0 */
	const struct file_operations *operations;
	const char *label; /* stands for the path if there is no name */
	LIST_HEAD(, lock) locks;

	/* A regular file. The plan's pages are never written: each run starts from them. */
	const uint8_t *packed;
	uint64_t packed_size;
	bool is_unread;      /* `packed` is not set until host_load */
	void *pages;         /* a tree of the pages that have been written */
	uint64_t page_count; /* the number of pages in that tree */
	unsigned height;
	bool written;
	bool is_memfd;
	uint32_t seals;          /* F_SEAL_ bits */
	LIST_HEAD(, area) areas; /* the mappings of the file */
	const struct plan_image *image;
	const char *code_path;             /* as the profiler knows it; never freed */
	const struct generator *generator; /* makes the contents; see generated.h */

	/* A folder. */
	RB_HEAD(entry_tree, entry) entries;
	bool from_host; /* it exists on the host, where it may hold more files */
	/* Updates the entry `name` before a lookup, or all entries if `name` is NULL. */
	void (*refresh)(struct node *folder, const char *name);

	/* A symbolic link. It leads to a path, or in /proc directly to a node. */
	char *target;
	struct node *(*find_target)(const struct node *link); /* NULL if the target is gone */
	int descriptor; /* the descriptor of a link in /proc/PID/fd */

	struct pipe *pipe;
};

/* node.c */

/* These create a node without a name, and give the caller one reference. */
struct node *node_create(uint32_t mode);
struct node *node_create_link(const char *target);

/* Creates a node for the program: the current process owns it, and its umask applies. */
struct node *node_create_owned(uint32_t mode);

/* Creates a regular file on read-only pages, which must stay valid for the whole run. */
struct node *node_create_packed(const void *data, uint64_t size);

static inline struct node *node_get(struct node *node)
{
	node->references++;
	return node;
}

/* Returns whether the node has one of `seals`, or a seal that forbids it to grow to `size`. */
static inline bool node_is_sealed(const struct node *node, uint32_t seals, uint64_t size)
{
	return node->seals & (seals | (size > node->size ? F_SEAL_GROW : 0));
}

/* Drops a reference, and frees the node with the last. It accepts NULL. */
void node_put(struct node *node);
void node_touch(struct node *node);

/* These build the absolute path in `buffer`. They return NULL if there is none that fits. */
const char *node_path(const struct node *node, char buffer[PATH_MAX]);
const char *entry_path(const struct entry *entry, char buffer[PATH_MAX]);

/* Returns the path, or for a node without one the text that /proc shows. */
const char *node_describe(const struct node *node, char buffer[PATH_MAX]);

/* folder.c */

/* Lower positions belong to "." and "..". */
#define FIRST_POSITION 2

struct node *root_folder(void);

/* The root is its own parent. Returns NULL for a folder that has been removed. */
struct node *folder_parent(struct node *folder);
struct entry *folder_find(struct node *folder, const char *name);

/* Returns the first entry at or after `position`, or NULL. */
struct entry *folder_from(struct node *folder, uint64_t position);
struct entry *entry_next(struct entry *entry);

/* The name must be unused. folder_adopt also takes over the caller's reference. */
struct entry *folder_add(struct node *folder, const char *name, struct node *node);
struct node *folder_adopt(struct node *folder, const char *name, struct node *node);
void entry_remove(struct entry *entry);

/* contents.c: the bytes of regular files. */

/* These return the page that holds `offset`. Only that of contents_own may be written. */
const void *contents_page(const struct node *node, uint64_t offset);
void *contents_own(struct node *node, uint64_t offset);

/* Returns the first offset at or after `offset` that holds data, or the file's size. */
uint64_t contents_skip_hole(const struct node *node, uint64_t offset);

/* Returns the first offset at or after `offset` that is in a hole, or the file's size. */
uint64_t contents_skip_data(const struct node *node, uint64_t offset);

/* Returns the size without holes, rounded up to pages. Packed pages count as data. */
uint64_t contents_allocated(const struct node *node);

void contents_resize(struct node *node, uint64_t size);
void contents_punch_hole(struct node *node, uint64_t start, uint64_t end);
void contents_free(struct node *node);
void contents_read(const struct node *node, struct transfer *transfer);
long contents_write(struct node *node, struct transfer *transfer);

/* Reads into the kernel's memory, and returns how many bytes there were. */
size_t contents_load(const struct node *node, uint64_t offset, void *buffer, size_t size);

/* root.c */

/* Builds the tree of the plan's files and the generated ones. */
void root_start(const struct plan *plan);

/* Returns the folder at an absolute path, and creates it if needed. It follows no links. */
struct node *root_make_folder(const char *path);

/* Links a node at a path unless that is taken, and returns what is there. Takes the reference. */
struct node *root_add(const char *path, struct node *node);
