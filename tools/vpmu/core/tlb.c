/* Two levels of TLB that hold pages of 4 KiB and 2 MiB. A page of 1 GiB is held in parts. */
#include "tools/vpmu/core/tlb.h"

#define PAGE_SHIFT 12
#define HUGE_SHIFT 21
#define LEVEL_BITS 9

#define ENTRY_PRESENT BIT(0)
#define ENTRY_HUGE    BIT(7)
#define ENTRY_GLOBAL  BIT(8)
#define ENTRY_ADDRESS (BIT(52) - BIT(PAGE_SHIFT))

#define KEY_HUGE BIT(60)
#define NO_WALK  UINT64_MAX

void tlb_init(struct tlb *tlb, const struct uarch *uarch, paging_fn *paging)
{
	tlb->paging = paging;
	cache_init(&tlb->code, uarch->itlb);
	cache_init(&tlb->data, uarch->dtlb);
	cache_init(&tlb->second, uarch->stlb);
	cache_init(&tlb->directories, (struct geometry){.sets = 64, .ways = 2});
}

void tlb_free(struct tlb *tlb)
{
	cache_free(&tlb->code);
	cache_free(&tlb->data);
	cache_free(&tlb->second);
	cache_free(&tlb->directories);
}

static uint64_t key_of(uint64_t address, bool huge)
{
	return huge ? address >> HUGE_SHIFT | KEY_HUGE : address >> PAGE_SHIFT;
}

ALWAYS_INLINE size_t look_up(struct cache *cache, uint64_t address)
{
	size_t place = cache_use(cache, key_of(address, false));

	return place != NO_PLACE ? place : cache_use(cache, key_of(address, true));
}

/* Returns the page's address with its present, huge and global bits, which is what a TLB holds. */
static uint64_t walk(struct tlb *tlb, uint64_t address, uint64_t *leaf_entry)
{
	struct paging paging = tlb->paging();

	*leaf_entry = 0;
	if (!paging.levels)
		return align_down(address & ENTRY_ADDRESS, BIT(HUGE_SHIFT)) | ENTRY_HUGE |
		       ENTRY_PRESENT;

	size_t place = cache_use(&tlb->directories, address >> HUGE_SHIFT);
	bool known = place != NO_PLACE;
	uint64_t entry = known ? tlb->directories.values[place] : paging.root;
	unsigned shift = PAGE_SHIFT + LEVEL_BITS * (known ? 1 : paging.levels);

	do {
		shift -= LEVEL_BITS;
		if (shift == PAGE_SHIFT && !known)
			cache_insert(&tlb->directories, address >> HUGE_SHIFT, entry);
		*leaf_entry = (entry & ENTRY_ADDRESS) +
			      (address >> shift) % BIT(LEVEL_BITS) * sizeof(entry);
		entry = paging.read(*leaf_entry);
	} while (shift > PAGE_SHIFT && (entry & (ENTRY_PRESENT | ENTRY_HUGE)) == ENTRY_PRESENT);

	uint64_t page = align_down(entry & ENTRY_ADDRESS, BIT(shift)) |
			(entry & (ENTRY_PRESENT | ENTRY_GLOBAL));
	if (shift == PAGE_SHIFT)
		return page;
	return page | align_down(address % BIT(shift), BIT(HUGE_SHIFT)) | ENTRY_HUGE;
}

/* Brings a page into the first level, and returns its place there. */
__attribute__((noinline)) static size_t refill(struct tlb *tlb, struct cache *first,
					       uint64_t address, uint64_t *leaf_entry)
{
	size_t place = look_up(&tlb->second, address);

	if (place == NO_PLACE) {
		uint64_t page = walk(tlb, address, leaf_entry);

		place = cache_insert(&tlb->second, key_of(address, page & ENTRY_HUGE), page);
	}
	uint64_t page = tlb->second.values[place];
	return cache_insert(first, key_of(address, page & ENTRY_HUGE), page);
}

struct translation tlb_translate(struct tlb *tlb, uint64_t address, bool is_code)
{
	struct cache *first = is_code ? &tlb->code : &tlb->data;
	size_t place = look_up(first, address);
	bool missed = place == NO_PLACE;
	uint64_t leaf_entry = NO_WALK;

	if (missed)
		place = refill(tlb, first, address, &leaf_entry);

	uint64_t page = first->values[place];
	bool huge = page & ENTRY_HUGE;
	return (struct translation){
		.physical = (page & ENTRY_ADDRESS) | address % BIT(huge ? HUGE_SHIFT : PAGE_SHIFT),
		.place = place,
		.huge = huge,
		.missed = missed,
		.walked = leaf_entry != NO_WALK,
		.leaf_entry = leaf_entry,
	};
}

bool tlb_is_mapped(struct tlb *tlb, uint64_t address)
{
	uint64_t leaf_entry;

	return look_up(&tlb->second, address) != NO_PLACE ||
	       walk(tlb, address, &leaf_entry) & ENTRY_PRESENT;
}

static void flush(struct cache *cache, bool keep_global)
{
	for (size_t i = 0; i < cache_size(cache); i++)
		if (!keep_global || !(cache->values[i] & ENTRY_GLOBAL))
			cache_empty(cache, i);
}

void tlb_flush(struct tlb *tlb, bool keep_global)
{
	flush(&tlb->code, keep_global);
	flush(&tlb->data, keep_global);
	flush(&tlb->second, keep_global);
	flush(&tlb->directories, false);
}

bool tlb_flush_page(struct tlb *tlb, uint64_t address)
{
	struct cache *levels[] = {&tlb->code, &tlb->data, &tlb->second};
	bool huge = false;

	for (size_t i = 0; i < COUNT_OF(levels); i++) {
		huge |= cache_find(levels[i], key_of(address, true)) != NO_PLACE;
		cache_remove(levels[i], key_of(address, true));
		cache_remove(levels[i], key_of(address, false));
	}
	flush(&tlb->directories, false);
	return huge;
}
