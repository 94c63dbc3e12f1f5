/* The entries of a folder, in a tree ordered by the hashes of their names. */
#include "kernel/linux/files/node.h"

static int compare_entries(const struct entry *a, const struct entry *b)
{
	return compare_u64(a->position, b->position) ?: strcmp(a->name, b->name);
}

RB_GENERATE_INTERNAL(entry_tree, entry, in_folder, compare_entries, static inline)

/* Positions stay below 2^63, because programs keep them in a signed off_t. */
static uint64_t position_of(const char *name)
{
	return FIRST_POSITION + text_hash(name) % BIT(62);
}

struct node *folder_parent(struct node *folder)
{
	if (folder == root_folder())
		return folder;
	return folder->name_count ? LIST_FIRST(&folder->names)->folder : NULL;
}

struct entry *folder_find(struct node *folder, const char *name)
{
	struct entry key = {.position = position_of(name), .name = name};

	return RB_FIND(entry_tree, &folder->entries, &key);
}

struct entry *folder_from(struct node *folder, uint64_t position)
{
	struct entry key = {.position = position, .name = ""};

	return RB_NFIND(entry_tree, &folder->entries, &key);
}

struct entry *entry_next(struct entry *entry)
{
	return RB_NEXT(entry_tree, NULL, entry);
}

struct entry *folder_add(struct node *folder, const char *name, struct node *node)
{
	DEBUG_ASSERT(S_ISDIR(folder->mode) && !folder_find(folder, name));
	size_t size = strlen(name) + 1;
	struct entry *entry = need(heap_alloc(sizeof(*entry) + size));

	entry->name = memcpy(entry + 1, name, size);
	entry->position = position_of(name);
	entry->folder = folder;
	entry->node = node_get(node);
	RB_INSERT(entry_tree, &folder->entries, entry);
	LIST_INSERT_HEAD(&node->names, entry, of_node);
	node->name_count++;
	return entry;
}

struct node *folder_adopt(struct node *folder, const char *name, struct node *node)
{
	folder_add(folder, name, node);
	node->generated = folder->generated;
	node->references--;
	return node;
}

void entry_remove(struct entry *entry)
{
	RB_REMOVE(entry_tree, &entry->folder->entries, entry);
	LIST_REMOVE(entry, of_node);
	entry->node->name_count--;
	node_put(entry->node);
	heap_free(entry);
}
