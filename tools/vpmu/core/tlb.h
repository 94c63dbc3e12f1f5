/* A CPU's TLBs, and the walk through the guest's page tables that fills them. */
#pragma once

#include "tools/vpmu/core/cache.h"

/* How the guest translates addresses now. Without `levels`, an address stands for itself. */
struct paging {
	unsigned levels;
	uint64_t root;
	uint64_t (*read)(uint64_t physical);
};

typedef struct paging paging_fn(void);

struct tlb {
	struct cache code, data, second;
	struct cache directories; /* the page table of each 2 MiB that was walked lately */
	paging_fn *paging;
};

struct translation {
	uint64_t physical;
	size_t place; /* the index of its entry in the first level */
	bool huge;
	bool missed;         /* the first level */
	bool walked;         /* it missed both levels */
	uint64_t leaf_entry; /* the physical address of the entry that ended the walk */
};

void tlb_init(struct tlb *tlb, const struct uarch *uarch, paging_fn *paging);
void tlb_free(struct tlb *tlb);
struct translation tlb_translate(struct tlb *tlb, uint64_t address, bool is_code);
bool tlb_is_mapped(struct tlb *tlb, uint64_t address);
void tlb_flush(struct tlb *tlb, bool keep_global);
/* Returns true if the page was a huge one. */
bool tlb_flush_page(struct tlb *tlb, uint64_t address);
