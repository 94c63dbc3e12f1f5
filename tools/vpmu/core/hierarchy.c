/* Follows an access through the TLBs and caches, and counts its events. */
#include "tools/vpmu/core/hierarchy.h"

#include "tools/vpmu/core/sharing.h"

#define SECOND_TLB_CYCLES 7
#define WALK_CYCLES       8 /* besides the load of the last entry */
#define LINES_IN_PAGE     64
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

static void note_last_use(struct first_level *level, const struct shortcut *shortcut)
{
	uint64_t now = level->cache.clock;

	if (shortcut->line)
		level->cache.entries[shortcut->place].used = now - (uint32_t)(now - shortcut->used);
}

static void replace_shortcut(struct first_level *level, struct shortcut *shortcut,
			     struct shortcut value)
{
	note_last_use(level, shortcut);
	*shortcut = value;
}

void shortcut_drop(struct first_level *level, const struct cache_entry *entry)
{
	struct shortcut *shortcut = &level->shortcuts[entry->value];

	if (shortcut->place == entry - level->cache.entries)
		replace_shortcut(level, shortcut, (struct shortcut){0});
}

static struct cache_entry *l1_victim(struct first_level *level, uint64_t line)
{
	const struct cache_entry *set = cache_set(&level->cache, line);

	for (unsigned way = 0; way < level->cache.geometry.ways; way++)
		note_last_use(level, &level->shortcuts[set[way].value]);
	return cache_victim(&level->cache, line);
}

/* Returns the line's entry in L3. If it had to be brought there, `source` becomes memory. */
static struct cache_entry *reach_l3(struct package *package, uint64_t line, enum source *source)
{
	struct cache_entry *entry = cache_use(&package->l3, line);

	if (entry)
		return entry;
	*source = SOURCE_MEMORY;
	entry = cache_victim(&package->l3, line);
	if (package->cpu_count > 1)
		sharing_evict(package, entry);
	cache_replace(&package->l3, entry, line, 0);
	return entry;
}

static enum source reach_l2(struct hierarchy *hierarchy, uint64_t line)
{
	enum source source = SOURCE_L3;

	if (cache_use(&hierarchy->l2, line))
		return SOURCE_L2;
	reach_l3(hierarchy->package, line, &source);
	cache_insert(&hierarchy->l2, line, 0);
	return source;
}

/* A shortcut skips the TLB, so it may last only as long as its page is there. */
static void note_page_use(struct hierarchy *hierarchy, const struct translation *translation,
			  uint64_t address)
{
	struct page_use *use = &hierarchy->page_uses[translation->place];

	if (translation->missed) {
		FOR_EACH_BIT(line, use->lines) {
			uint64_t gone = use->page + line * LINE_SIZE;
			struct shortcut *shortcut = shortcut_of(&hierarchy->data, gone);

			if (shortcut->line == gone >> LINE_SHIFT)
				replace_shortcut(&hierarchy->data, shortcut, (struct shortcut){0});
		}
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

	struct cache_entry *entry =
		reach_l3(hierarchy->package, access->physical >> LINE_SHIFT, &ignored);
	struct claim claim =
		sharing_claim(hierarchy, entry, access->kind != ACCESS_LOAD, access->cycle);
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
	struct cache_entry *entry = cache_find(&level->cache, line);
	access->source = entry ? SOURCE_L1 : reach_l2(hierarchy, line);
	access->foreseen =
		!entry && !fetches && hierarchy->package->prefetches &&
		prefetcher_foresaw(&hierarchy->prefetcher, access->instruction, access->address);
	struct claim claim = claim_line(hierarchy, access);

	if (!entry)
		entry = l1_victim(level, line);
	shortcut_drop(level, entry);
	cache_replace(&level->cache, entry, line, (uint64_t)(shortcut - level->shortcuts));
	access->place = (unsigned)(entry - level->cache.entries);
	if (!claim.contended)
		replace_shortcut(level, shortcut,
				 (struct shortcut){access->address >> LINE_SHIFT,
						   (uint32_t)entry->used, (uint16_t)access->place,
						   claim.exclusive});
	count(hierarchy->events, access);
}

/* Drops the shortcuts that the lines from `first` on would have. */
static void drop_shortcuts(struct hierarchy *hierarchy, uint64_t first, uint64_t lines)
{
	struct first_level *levels[] = {&hierarchy->code, &hierarchy->data};

	for (size_t level = 0; level < COUNT_OF(levels); level++)
		for (uint64_t i = 0; i < lines; i++)
			replace_shortcut(levels[level],
					 shortcut_of(levels[level], first + i * LINE_SIZE),
					 (struct shortcut){0});
}

void hierarchy_flush_tlb(struct hierarchy *hierarchy, bool keep_global)
{
	tlb_flush(&hierarchy->tlb, keep_global);
	drop_shortcuts(hierarchy, 0, BIT(SHORTCUT_BITS));
}

void hierarchy_flush_page(struct hierarchy *hierarchy, uint64_t address)
{
	uint64_t page = align_down(address, PAGE_SIZE);

	if (tlb_flush_page(&hierarchy->tlb, address))
		drop_shortcuts(hierarchy, 0, BIT(SHORTCUT_BITS));
	else
		drop_shortcuts(hierarchy, page, LINES_IN_PAGE);
}

void hierarchy_flush_line(struct hierarchy *hierarchy, uint64_t address)
{
	if (!tlb_is_mapped(&hierarchy->tlb, address))
		return;

	uint64_t line = tlb_translate(&hierarchy->tlb, address, false).physical >> LINE_SHIFT;
	sharing_evict(hierarchy->package, &(struct cache_entry){~line, .value = UINT64_MAX});
	cache_remove(&hierarchy->package->l3, line);
}
