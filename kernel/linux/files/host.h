/*
 * Files that come from the host when the program first needs them. A name arrives when it is looked
 * up, and the contents when the file is opened. None of this work is measured.
 */
#pragma once

#include "kernel/linux/files/node.h"

/* Makes the root, and /dev/shm, show what the host has there. */
void host_attach(const struct plan *served, struct node *shared_memory);

/* Fetches the contents of a node unless it has them. Fails if the user may not read the file. */
long host_load(struct node *node);

/* Fetches a node and all below it, so that it can be sent back under a new name. */
void host_load_tree(struct node *top);

/* Returns what the profiler needs of an unchanged ELF file, or NULL. */
const struct plan_image *host_image(struct node *node);
