/* A process's memory: the areas that it has mapped, whose pages arrive as they are touched. */
#pragma once

#include <bsd/sys/tree.h>
#include <linux/mman.h>

#include "arch/x86/trap.h"
#include "kernel/linux/abi.h"
#include "kernel/mm/space.h"

#define VM_BOTTOM    (64 * KIB) /* so that null pointers fault */
#define VM_MAX_AREAS 65530
#define PROT_ANY     (PROT_READ | PROT_WRITE | PROT_EXEC)

#define AREA_SHARED       0x01U
#define AREA_NEVER_WRITE  0x02U /* shared, of a file that was not opened for writing */
#define AREA_STACK        0x04U /* grows down */
#define AREA_HUGE         0x08U
#define AREA_DROP_ON_FORK 0x10U
#define AREA_WIPE_ON_FORK 0x20U

struct node;
struct code;

/* All addresses and sizes in this header are whole pages, but for those that are looked up. */
struct area {
	uint64_t start, end;
	uint32_t protection, flags;
	struct node *node; /* NULL for private memory that starts as zeros */
	uint64_t offset;   /* of `start` in the node */

	/* Kept by area.c and gap.c. */
	struct vm *vm;
	RB_ENTRY(area) in_vm;
	LIST_ENTRY(area) of_node;
	struct {
		uint64_t start, end, gap;
	} subtree;
};

struct vm {
	struct space space;
	RB_HEAD(area_tree, area) areas;
	struct area *recent; /* the last that area_at found, or NULL */
	unsigned area_count;
	unsigned users;                               /* processes */
	uint64_t map_top;                             /* mappings are placed from here down */
	uint64_t heap_start, heap_end;                /* the latter to the byte */
	uint64_t arguments, environment, strings_end; /* on the first stack, to the byte */
	uint64_t resident, peak_resident;             /* bytes; see vm_peak_resident */
};

/* area.c: the set of areas. These leave the page tables alone. */

/* The lowest area that ends above `address`, or NULL. */
struct area *area_from(struct vm *vm, uint64_t address);
struct area *area_next(struct area *area);

#define FOR_EACH_AREA(area, vm, low, high)                                                \
	for (struct area * (area) = area_from(vm, low); (area) && (area)->start < (high); \
	     (area) = area_next(area))

static inline struct area *area_at(struct vm *vm, uint64_t address)
{
	struct area *area = vm->recent;

	if (likely(area && address >= area->start && address < area->end))
		return area;
	area = area_from(vm, address);
	return vm->recent = area && area->start <= address ? area : NULL;
}

/* For the error code of a page fault. */
static inline bool area_allows(const struct area *area, uint64_t fault)
{
	return area->protection & (fault & FAULT_WRITE   ? PROT_WRITE
				   : fault & FAULT_FETCH ? PROT_EXEC
							 : PROT_ANY);
}

/* Adds a copy of `model` where there is no area. */
void area_add(struct vm *vm, const struct area *model);
void area_remove(struct vm *vm, struct area *area);

/* Moves the lower bound, over addresses that no other area has. */
void area_set_start(struct area *area, uint64_t start);

/* Splits the areas that cross either address, and joins those from one to the other that match. */
void areas_split(struct vm *vm, uint64_t start, uint64_t end);
void areas_join(struct vm *vm, uint64_t start, uint64_t end);

bool areas_cover(struct vm *vm, uint64_t start, uint64_t end);
bool areas_avoid(struct vm *vm, uint64_t start, uint64_t end);

/* gap.c */

/* Recomputes `subtree` for one area from its children, or for it and all its ancestors. */
void gaps_summarize(struct area *area);
void gaps_update(struct area *area);

/* The highest free place under map_top, or 0. `alignment` is a power of two. */
uint64_t areas_find_gap(struct vm *vm, uint64_t size, uint64_t alignment);

/* vm.c: areas and page tables together. */

struct vm *vm_create(void);
struct vm *vm_fork(struct vm *parent);

static inline uint64_t vm_peak_resident(struct vm *vm)
{
	return vm->peak_resident = max_u64(vm->peak_resident, vm->resident);
}

/* The last user frees it, and no task is in its space by then. */
void vm_put(struct vm *vm);

/* For the current task's memory. vm_map replaces what was there. */
void vm_map(struct vm *vm, const struct area *model);
void vm_unmap(struct vm *vm, uint64_t start, uint64_t end);

/* Takes a file's pages from `offset` on out of every area that has all of `flags`. */
void vm_forget_file(const struct node *node, uint64_t offset, uint32_t flags);

/* tables.c. An entry that is not zero holds a reference to its page, even if it is not present. */

static inline uint64_t entry_for(const void *page, uint32_t protection)
{
	return to_physical(page) | PTE_USER | PTE_ACCESSED | PTE_DIRTY |
	       (protection ? PTE_PRESENT : 0) | (protection & PROT_WRITE ? PTE_WRITABLE : 0) |
	       (protection & PROT_EXEC ? 0 : PTE_NO_EXECUTE);
}

static inline void *entry_page(uint64_t entry)
{
	return to_virtual(entry & PTE_ADDRESS);
}

void tables_clear(struct vm *vm, uint64_t start, uint64_t end);
void tables_protect(struct vm *vm, const struct area *area);

/* Gives `to` the pages of an area, to be copied on write unless it is shared. Does not flush. */
void tables_share(struct vm *to, struct vm *from, const struct area *area);

/* Nothing is mapped at `to`. */
void tables_move(struct vm *vm, uint64_t start, uint64_t end, uint64_t to);

bool tables_have_page(struct vm *vm, uint64_t address);

/* fault.c */

/* A page that stays zero. */
const void *zero_page(void);

/* Brings in the pages of a range, as if the program had touched them. Shared ones are only read. */
void vm_populate(struct vm *vm, uint64_t start, uint64_t end, bool writing);

/* code.c */

/* What the profiler is to know of an executable area. */
struct code area_code(const struct area *area);

/* Tells the profiler of an area of the current task that has become executable. */
void area_announce(const struct area *area);
