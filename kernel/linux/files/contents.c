/*
 * The contents of regular files. A file starts as read-only pages in the plan or in the host
 * window, which are called its packed pages in both cases. Pages that are written become its own
 * pages, kept in a radix tree that is shaped like page tables and grows as needed. A tree of height
 * 0 is a single page.
 */
#include "kernel/linux/files/node.h"
#include "kernel/linux/memory/vm.h"

static void *find_own(const struct node *node, uint64_t offset)
{
	void *branch = offset < paging_span(node->height) ? node->pages : NULL;

	for (unsigned level = node->height; branch && level-- > 0;)
		branch = ((void **)branch)[paging_index(offset, level)];
	return branch;
}

static void **make_slot(struct node *node, uint64_t offset)
{
	void **slot = &node->pages;

	for (; offset >= paging_span(node->height); node->height++) {
		void **taller = need(page_zeroed());

		taller[0] = node->pages;
		node->pages = taller;
	}
	for (unsigned level = node->height; level-- > 0;) {
		if (!*slot)
			*slot = need(page_zeroed());
		slot = (void **)*slot + paging_index(offset, level);
	}
	return slot;
}

/* Frees the pages of a subtree that lie beyond its first `kept` bytes. */
static void prune(struct node *node, void **branch, unsigned height, uint64_t kept)
{
	if (!*branch || kept >= paging_span(height))
		return;
	for (size_t i = 0; height > 0 && i < PTES_PER_TABLE; i++)
		prune(node, (void **)*branch + i, height - 1,
		      kept - min_u64(kept, i * paging_span(height - 1)));
	if (!kept) {
		pages_put(*branch);
		*branch = NULL;
		node->page_count -= !height;
	}
}

/* Shared mappings still point at the packed pages, so unmap those to make writes visible. */
static void mark_written(struct node *node)
{
	if (!node->written)
		vm_forget_file(node, 0, UINT64_MAX, AREA_SHARED);
	node->written = true;
}

const void *contents_page(const struct node *node, uint64_t offset)
{
	const void *page = find_own(node, offset);

	if (page)
		return page;
	offset = align_down(offset, PAGE_SIZE);
	return offset < node->packed_size ? node->packed + offset : zero_page();
}

void *contents_own(struct node *node, uint64_t offset)
{
	void **slot = make_slot(node, offset);

	if (*slot)
		return *slot;
	mark_written(node);
	node->page_count++;
	offset = align_down(offset, PAGE_SIZE);
	if (offset < node->packed_size)
		return *slot = memcpy(need(pages_alloc(0)), node->packed + offset, PAGE_SIZE);
	return *slot = need(page_zeroed());
}

/* Finds the first page at or after `offset` in the subtree at `start`, or UINT64_MAX. */
static uint64_t next_own(void *const *branch, unsigned height, uint64_t start, uint64_t offset)
{
	uint64_t found = UINT64_MAX;

	if (!branch || offset >= start + paging_span(height))
		return found;
	if (!height)
		return start;
	for (size_t i = offset > start ? paging_index(offset, height - 1) : 0;
	     i < PTES_PER_TABLE && found == UINT64_MAX; i++)
		found = next_own(branch[i], height - 1, start + i * paging_span(height - 1),
				 offset);
	return found;
}

/* The plan does not say where a packed file had holes, so its pages of zeros count as holes. */
static bool is_data(const struct node *node, uint64_t offset)
{
	const uint64_t page = align_down(offset, PAGE_SIZE);

	return find_own(node, page) || (page < node->packed_size &&
					memcmp(node->packed + page, zero_page(), PAGE_SIZE) != 0);
}

uint64_t contents_skip_hole(const struct node *node, uint64_t offset)
{
	for (; offset < node->packed_size; offset = align_up(offset + 1, PAGE_SIZE))
		if (is_data(node, offset))
			return offset;
	return min_u64(max_u64(next_own(node->pages, node->height, 0, offset), offset), node->size);
}

uint64_t contents_skip_data(const struct node *node, uint64_t offset)
{
	while (offset < node->size && is_data(node, offset))
		offset = align_up(offset + 1, PAGE_SIZE);
	return min_u64(offset, node->size);
}

uint64_t contents_allocated(const struct node *node)
{
	return align_up(min_u64(node->packed_size + node->page_count * PAGE_SIZE, node->size),
			PAGE_SIZE);
}

void contents_resize(struct node *node, uint64_t size)
{
	uint64_t kept = align_up(size, PAGE_SIZE);

	mark_written(node);
	node->is_unread &= size != 0;
	if (size < node->size) {
		vm_forget_file(node, kept, UINT64_MAX, 0);
		if (size < kept)
			memset((char *)contents_own(node, size) + size % PAGE_SIZE, 0, kept - size);
		prune(node, &node->pages, node->height, kept);
		node->packed_size = min_u64(node->packed_size, size);
	}
	node->size = size;
	node_touch(node);
}

/* A private mapping may still show a page that is freed here, so every page is zeroed first. */
void contents_punch_hole(struct node *node, uint64_t start, uint64_t end)
{
	end = min_u64(end, node->size);
	for (uint64_t at = start, next; (at = contents_skip_hole(node, at)) < end; at = next) {
		next = min_u64(align_up(at + 1, PAGE_SIZE), end);
		memset((char *)contents_own(node, at) + at % PAGE_SIZE, 0, next - at);
		if (next - at == PAGE_SIZE && at >= node->packed_size) {
			vm_forget_file(node, at, next, AREA_SHARED);
			prune(node, make_slot(node, at), 0, 0);
		}
	}
	node_touch(node);
}

void contents_free(struct node *node)
{
	prune(node, &node->pages, node->height, 0);
}

void contents_read(const struct node *node, struct transfer *transfer)
{
	while (transfer->left && transfer->offset < node->size) {
		uint64_t offset = transfer->offset, rest = node->size - offset;

		if (node->written)
			transfer_give(transfer,
				      (const char *)contents_page(node, offset) +
					      offset % PAGE_SIZE,
				      min_u64(rest, PAGE_SIZE - offset % PAGE_SIZE));
		else
			transfer_give(transfer, node->packed + offset, rest);
	}
}

long contents_write(struct node *node, struct transfer *transfer)
{
	if (transfer->offset > FILE_MAX_SIZE - transfer->left)
		return -EFBIG;
	while (transfer->left) {
		uint64_t within = transfer->offset % PAGE_SIZE;
		char *page = contents_own(node, transfer->offset);

		if (transfer_take(transfer, page + within, PAGE_SIZE - within))
			node->size = max_u64(node->size, transfer->offset);
	}
	node_touch(node);
	return 0;
}

size_t contents_load(const struct node *node, uint64_t offset, void *buffer, size_t size)
{
	struct transfer transfer = transfer_kernel(buffer, size, offset);

	contents_read(node, &transfer);
	return transfer.done;
}
