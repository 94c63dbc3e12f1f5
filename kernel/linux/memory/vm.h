/* A process's address space. Each mapping is an area (Linux's VMA), and is paged in on demand. */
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
#define AREA_SEGMENT      0x40U /* made by shmat */
#define AREA_THREAD_STACK 0x80U /* made with MAP_STACK */

struct node;
struct code;

/* Addresses and sizes in this header are page-aligned, except for addresses to look up. */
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
	unsigned users;                               /* the processes that share it */
	uint64_t map_top;                             /* mappings are placed from here down */
	uint64_t heap_start, heap_end;                /* heap_end is not page-aligned */
	uint64_t arguments, environment, strings_end; /* on the first stack; not page-aligned */
	uint64_t resident, peak_resident;             /* bytes; see vm_peak_resident */
};

/* area.c: the set of areas. These leave the page tables alone. */

/* Returns the lowest area that ends above `address`, or NULL. */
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

/* Returns whether the area permits the access that a page fault's error code describes. */
static inline bool area_allows(const struct area *area, uint64_t fault)
{
	return area->protection & (fault & FAULT_WRITE   ? PROT_WRITE
				   : fault & FAULT_FETCH ? PROT_EXEC
							 : PROT_ANY);
}

/* Adds a copy of `model` where there is no area. */
void area_add(struct vm *vm, const struct area *model);
void area_remove(struct vm *vm, struct area *area);

/* Moves the start of an area, which must not come to overlap another. */
void area_set_start(struct area *area, uint64_t start);

/* areas_split cuts areas at both addresses. areas_join merges matching neighbours in the range. */
void areas_split(struct vm *vm, uint64_t start, uint64_t end);
void areas_join(struct vm *vm, uint64_t start, uint64_t end);

bool areas_cover(struct vm *vm, uint64_t start, uint64_t end);
bool areas_avoid(struct vm *vm, uint64_t start, uint64_t end);

/* gap.c */

/* Recomputes `subtree` for one area from its children, or for it and all its ancestors. */
void gaps_summarize(struct area *area);
void gaps_update(struct area *area);

/* Returns the highest free address below map_top, or 0. `alignment` is a power of two. */
uint64_t areas_find_gap(struct vm *vm, uint64_t size, uint64_t alignment);

/* vm.c: areas and page tables together. */

struct vm *vm_create(void);
struct vm *vm_fork(struct vm *parent);

static inline uint64_t vm_peak_resident(struct vm *vm)
{
	return vm->peak_resident = max_u64(vm->peak_resident, vm->resident);
}

/* Drops a reference. No task may be running in the address space when the last is dropped. */
void vm_put(struct vm *vm);

/* These work on the current task's memory. vm_map replaces what was mapped before. */
void vm_map(struct vm *vm, const struct area *model);
void vm_unmap(struct vm *vm, uint64_t start, uint64_t end);

/* Unmaps a file's pages between two offsets from every area that has all of `flags`. */
void vm_forget_file(const struct node *node, uint64_t start, uint64_t end, uint32_t flags);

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

/* Shares an area's pages with `to`, copy-on-write if private. The caller flushes the TLB. */
void tables_share(struct vm *to, struct vm *from, const struct area *area);

/* Moves the pages of a range to the address `to`, where there must be none. */
void tables_move(struct vm *vm, uint64_t start, uint64_t end, uint64_t to);

bool tables_have_page(struct vm *vm, uint64_t address);

/* mapping.c: returns where mmap would put a mapping with this hint and these flags, or an error. */
long vm_choose_address(struct vm *vm, uint64_t hint, uint64_t size, uint32_t flags);

/* fault.c */

/* Returns the shared page of zeros, which is never written. */
const void *zero_page(void);

/* Brings in the pages of a range, as if the program had touched them. Shared ones are only read. */
void vm_populate(struct vm *vm, uint64_t start, uint64_t end, bool writing);

/* code.c */

/* Describes an executable area for the profiler. */
struct code area_code(const struct area *area);

/* Tells the profiler of an area of the current task that has become executable. */
void area_announce(const struct area *area);

/* data.c: tells the profiler of a new area of the current task, if it samples data addresses. */
void area_announce_data(const struct vm *vm, const struct area *area);

/* The flags that new private anonymous memory gets, unless it is a stack. */
uint32_t anonymous_area_flags(void);
