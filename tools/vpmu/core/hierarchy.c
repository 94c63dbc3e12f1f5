/* Follows an access through the TLBs and caches, and counts its events. */
#include "tools/vpmu/core/hierarchy.h"

#include "tools/vpmu/core/sharing.h"

#define SECOND_TLB_CYCLES 7
#define WALK_CYCLES       8 /* besides the load of the last entry */
#define PAGE_SIZE         (4 * KIB)

void package_init(struct package *package, const struct uarch *uarch, bool prefetches,
		  paging_fn *paging)
{
	*package = (struct package){.uarch = uarch, .prefetches = prefetches, .paging = paging};
	cache_init(&package->l3, uarch->l3);
}

void package_free(struct package *package)
{
	cache_free(&package->l3);
}

void hierarchy_init(struct hierarchy *hierarchy, struct package *package, uint64_t *events)
{
	cache_init(&hierarchy->code.cache, package->uarch->l1i);
	cache_init(&hierarchy->data.cache, package->uarch->l1d);
	cache_init(&hierarchy->l2, package->uarch->l2);
	tlb_init(&hierarchy->tlb, package->uarch, package->paging);
	hierarchy->package = package;
	hierarchy->events = events;
	hierarchy->index = package->cpu_count++;
	package->cpus[hierarchy->index] = hierarchy;
}

void hierarchy_free(struct hierarchy *hierarchy)
{
	cache_free(&hierarchy->code.cache);
	cache_free(&hierarchy->data.cache);
	cache_free(&hierarchy->l2);
	tlb_free(&hierarchy->tlb);
}

void shortcut_drop(struct first_level *level, size_t place)
{
	struct shortcut *shortcut = &level->shortcuts[level->cache.values[place]];

	if (shortcut->place == place)
		shortcut->line = 0;
}

/* Returns the line's place in L3. If it had to be brought there, `source` becomes memory. */
__attribute__((noinline)) static size_t reach_l3(struct package *package, uint64_t line,
						 enum source *source)
{
	struct cache *l3 = &package->l3;
	size_t place = cache_use(l3, line);

	if (place != NO_PLACE)
		return place;
	*source = SOURCE_MEMORY;
	place = cache_victim(l3, line);
	if (package->cpu_count > 1)
		sharing_evict(package, cache_key(l3, place), l3->values[place]);
	cache_replace(l3, place, line, 0);
	return place;
}

static enum source reach_l2(struct hierarchy *hierarchy, uint64_t line)
{
	enum source source = SOURCE_L3;

	if (cache_use(&hierarchy->l2, line) != NO_PLACE)
		return SOURCE_L2;
	reach_l3(hierarchy->package, line, &source);
	cache_insert(&hierarchy->l2, line, 0);
	return source;
}

/* Drops the shortcuts to a page's lines, for each of which `lines` has a bit. */
static void drop_page(struct first_level *level, uint64_t page, uint64_t lines)
{
	FOR_EACH_BIT(line, lines) {
		uint64_t address = page + line * LINE_SIZE;
		struct shortcut *shortcut = shortcut_of(level, address);

		if (shortcut->line == address >> LINE_SHIFT)
			shortcut->line = 0;
	}
}

/* A shortcut skips the TLB, so it may last only as long as its page is there. */
static void note_page_use(struct hierarchy *hierarchy, const struct translation *translation,
			  uint64_t address)
{
	struct page_use *use = &hierarchy->page_uses[translation->place];

	if (translation->missed) {
		drop_page(&hierarchy->data, use->page, use->lines);
		*use = (struct page_use){.page = align_down(address, PAGE_SIZE)};
	}
	if (!translation->huge)
		use->lines |= BIT(address % PAGE_SIZE / LINE_SIZE);
}

static void translate(struct hierarchy *hierarchy, struct access *access)
{
	struct translation translation =
		tlb_translate(&hierarchy->tlb, access->address, access->kind == ACCESS_FETCH);

	if (access->kind != ACCESS_FETCH)
		note_page_use(hierarchy, &translation, access->address);
	access->physical = translation.physical;
	access->tlb_missed = translation.missed;
	access->walked = translation.walked;
	access->translation_cycles = translation.missed ? SECOND_TLB_CYCLES : 0;
	if (translation.walked) {
		enum source source = reach_l2(hierarchy, translation.leaf_entry >> LINE_SHIFT);

		access->translation_cycles +=
			WALK_CYCLES + hierarchy->package->uarch->latency[source];
	}
}

static void count(uint64_t *events, const struct access *access)
{
	bool fetches = access->kind == ACCESS_FETCH;
	bool loads = access->kind == ACCESS_LOAD || access->kind == ACCESS_UPDATE;

	if (access->walked) {
		events[fetches ? EVENT_FETCH_WALKS : EVENT_DATA_WALKS]++;
		events[loads ? EVENT_LOAD_WALKS : EVENT_STORE_WALKS] += !fetches;
	}
	events[EVENT_FIRST_DTLB_MISSES] += !fetches && access->tlb_missed;
	events[EVENT_SECOND_TLB_FETCHES] += fetches && access->tlb_missed && !access->walked;
	if (access->source == SOURCE_L1)
		return;
	events[fetches ? EVENT_L1I_MISSES : EVENT_L1D_MISSES]++;
	events[EVENT_L2_REQUESTS]++;
	events[EVENT_L2_MISSES] += access->source > SOURCE_L2;
	events[EVENT_L3_MISSES] += access->source == SOURCE_MEMORY;
	events[EVENT_L1_LOAD_MISSES] += loads;
	events[EVENT_MODIFIED_LOADS] += loads && access->source == SOURCE_OTHER_CPU;
	/* A line that the prefetcher foresaw was already near when the instruction asked for it. */
	if (fetches || access->foreseen || access->source == SOURCE_L2)
		return;
	events[EVENT_L2_DATA_MISSES]++;
	events[loads ? EVENT_L2_LOAD_MISSES : EVENT_L2_STORE_MISSES]++;
	events[EVENT_L3_DATA_MISSES] += access->source == SOURCE_MEMORY;
	events[EVENT_L3_LOAD_MISSES] += loads && access->source == SOURCE_MEMORY;
}

static struct claim claim_line(struct hierarchy *hierarchy, struct access *access)
{
	enum source ignored;

	if (hierarchy->package->cpu_count == 1 || access->kind == ACCESS_FETCH)
		return (struct claim){.exclusive = true};

	size_t place = reach_l3(hierarchy->package, access->physical >> LINE_SHIFT, &ignored);
	struct claim claim =
		sharing_claim(hierarchy, place, access->kind != ACCESS_LOAD, access->cycle);
	if (claim.transferred)
		access->source = SOURCE_OTHER_CPU;
	return claim;
}

void hierarchy_access(struct hierarchy *hierarchy, struct access *access)
{
	bool fetches = access->kind == ACCESS_FETCH;
	struct first_level *level = fetches ? &hierarchy->code : &hierarchy->data;
	struct shortcut *shortcut = shortcut_of(level, access->address);

	translate(hierarchy, access);
	uint64_t line = access->physical >> LINE_SHIFT;
	size_t place = cache_find(&level->cache, line);
	bool missed = place == NO_PLACE;
	access->source = missed ? reach_l2(hierarchy, line) : SOURCE_L1;
	access->lead = missed && !fetches && hierarchy->package->prefetches
			       ? prefetcher_lead(&hierarchy->prefetcher, access->instruction,
						 access->address)
			       : 0;
	access->foreseen = access->lead == LEAD_MAX;
	struct claim claim = claim_line(hierarchy, access);

	if (missed)
		place = cache_victim(&level->cache, line);
	shortcut_drop(level, place);
	cache_replace(&level->cache, place, line, (uint64_t)(shortcut - level->shortcuts));
	access->place = (unsigned)place;
	if (!claim.contended)
		*shortcut = (struct shortcut){access->address >> LINE_SHIFT, access->place,
					      claim.exclusive};
	count(hierarchy->events, access);
}

static void drop_shortcuts(struct hierarchy *hierarchy)
{
	struct first_level *levels[] = {&hierarchy->code, &hierarchy->data};

	for (size_t level = 0; level < COUNT_OF(levels); level++)
		for (size_t place = 0; place < cache_size(&levels[level]->cache); place++)
			shortcut_drop(levels[level], place);
}

void hierarchy_flush_tlb(struct hierarchy *hierarchy, bool keep_global)
{
	tlb_flush(&hierarchy->tlb, keep_global);
	drop_shortcuts(hierarchy);
}

void hierarchy_flush_page(struct hierarchy *hierarchy, uint64_t address)
{
	uint64_t page = align_down(address, PAGE_SIZE);

	if (tlb_flush_page(&hierarchy->tlb, address))
		drop_shortcuts(hierarchy);
	drop_page(&hierarchy->code, page, UINT64_MAX);
	drop_page(&hierarchy->data, page, UINT64_MAX);
}

void hierarchy_flush_line(struct hierarchy *hierarchy, uint64_t address)
{
	if (!tlb_is_mapped(&hierarchy->tlb, address))
		return;

	uint64_t line = tlb_translate(&hierarchy->tlb, address, false).physical >> LINE_SHIFT;
	sharing_evict(hierarchy->package, line, UINT64_MAX);
	cache_remove(&hierarchy->package->l3, line);
}
