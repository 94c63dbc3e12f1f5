/* Loads the counts of a coverage profile, and sums them by address. */
#include "tools/report/cover/coverage.h"

#include <string.h>

#include "tools/lib/intern.h"
#include "tools/report/log/reader.h"
#include "tools/report/profile/profile.h"

struct loader {
	struct coverage *coverage;
	struct note_joiner joiner;
	struct run_facts run; /* only the trailer */
	bool has_blocks, has_gap;
};

bool coverage_includes(const struct covered_file *file, uint64_t address)
{
	size_t index = cover_range_from(file->ranges, arrlenu(file->ranges), address);

	return index < arrlenu(file->ranges) && file->ranges[index].start <= address;
}

static bool targets_are_sound(const struct cover_targets *targets, size_t size)
{
	if (size < sizeof(*targets) || size != cover_targets_size(targets))
		return false;
	for (const struct cover_file *file = targets->files;
	     file < targets->files + targets->file_count; file++)
		if ((uint64_t)file->first_range + file->range_count > targets->range_count ||
		    file->build_id_size > NOTE_MAX_BUILD_ID || file->path[PMCLOG_MAX_PATH - 1])
			return false;
	return true;
}

static void add_targets(struct coverage *coverage, const struct cover_targets *targets)
{
	coverage->keeps_trace = targets->keeps_trace;
	for (const struct cover_file *from = targets->files;
	     from < targets->files + targets->file_count; from++) {
		struct build_id id = {.size = from->build_id_size};

		memcpy(id.bytes, from->build_id, id.size);
		struct covered_file file = {
			.image = image_new(intern_text(from->path), id, coverage->root)};
		for (uint32_t i = 0; i < from->range_count; i++)
			arrput(file.ranges, cover_ranges(targets, from)[i]);
		arrput(coverage->files, file);
	}
}

/* Until sum_file has run, a level holds the change in the count at its address. */
static void add_block(struct covered_file *file, const struct cover_block *block)
{
	arrput(file->levels, ((struct covered_level){block->start, block->count}));
	arrput(file->levels,
	       ((struct covered_level){block->end + !!block->branched, -block->count}));
	if (block->branched && coverage_includes(file, block->end))
		arrput(file->edges, ((struct covered_edge){block->end, block->to, block->count}));
}

static void add_note(struct loader *loader, const struct note *note)
{
	struct coverage *coverage = loader->coverage;
	const struct cover_blocks *header = note->payload;

	if (note->size < sizeof(*header))
		return;
	if (header->part == COVER_TARGETS && !coverage->files &&
	    targets_are_sound(note->payload, note->size))
		add_targets(coverage, note->payload);
	if (header->part != COVER_BLOCKS)
		return;
	loader->has_blocks = true;
	coverage->method = header->method;
	for (size_t i = 0; i < (note->size - sizeof(*header)) / sizeof(struct cover_block); i++)
		if (header->blocks[i].file < arrlenu(coverage->files))
			add_block(&coverage->files[header->blocks[i].file], &header->blocks[i]);
}

static void add_record(void *context, const struct pmclog_header *record)
{
	struct loader *loader = context;
	struct note note;

	if (!note_join(&loader->joiner, record, &note))
		return;
	if (note.kind == NOTE_COVERAGE)
		add_note(loader, &note);
	if (note.kind == NOTE_TRAILER) {
		loader->run.has_trailer = true;
		memcpy(&loader->run.trailer, note.payload, sizeof(loader->run.trailer));
	}
	loader->has_gap |= note.kind == NOTE_LINK_LOSS;
}

static int compare_levels(const void *a, const void *b)
{
	return compare_u64(((const struct covered_level *)a)->start,
			   ((const struct covered_level *)b)->start);
}

static int compare_edges(const void *left, const void *right)
{
	const struct covered_edge *a = left, *b = right;

	return compare_u64(a->from, b->from) ?: compare_u64(a->to, b->to);
}

static void sum_file(struct covered_file *file)
{
	uint64_t count = 0;
	size_t kept = 0;

	ARRAY_SORT(file->levels, compare_levels);
	ARRAY_FOREACH(level, file->levels)
		level->count = count += level->count;
	ARRAY_SORT(file->edges, compare_edges);
	ARRAY_FOREACH(edge, file->edges) {
		if (kept && !compare_edges(edge, &file->edges[kept - 1]))
			file->edges[kept - 1].count += edge->count;
		else
			file->edges[kept++] = *edge;
	}
	arrsetlen(file->edges, kept);
}

static const char *find_trouble(const struct loader *loader)
{
	if (!loader->has_blocks || !loader->run.has_trailer)
		return "the profile ends before the run did";
	if (loader->has_gap)
		return "records were lost on the serial link";
	if (loader->run.trailer.end == RUN_EXITED)
		return NULL;
	return intern_format("the run was cut short: %s", run_end_text(&loader->run));
}

struct coverage *coverage_load(const char *path, const char *root)
{
	struct coverage *coverage = allocate(1, sizeof(*coverage));
	struct loader loader = {.coverage = coverage};
	struct reader *reader = reader_open(path);

	coverage->root = root;
	reader_read(reader, add_record, &loader);
	coverage->trouble = find_trouble(&loader);
	if (coverage->files && coverage->trouble)
		say("%s: counts are missing: %s", path, coverage->trouble);
	note_joiner_free(&loader.joiner);
	reader_close(reader);
	ARRAY_FOREACH(file, coverage->files)
		sum_file(file);
	return coverage;
}

struct coverage *coverage_require(const char *path, const char *root)
{
	struct coverage *coverage = coverage_load(path, root);

	if (!coverage->files)
		fatal("%s holds no coverage; 'bareprof cover' records it", path);
	return coverage;
}

void coverage_free(struct coverage *coverage)
{
	ARRAY_FOREACH(file, coverage->files) {
		image_free(file->image);
		arrfree(file->ranges);
		arrfree(file->edges);
		arrfree(file->levels);
	}
	arrfree(coverage->files);
	free(coverage);
}

uint64_t coverage_count(const struct covered_file *file, uint64_t address)
{
	size_t count = COUNT_UP_TO(file->levels, start, address);

	return count ? file->levels[count - 1].count : 0;
}

uint64_t coverage_taken(const struct covered_file *file, uint64_t address)
{
	size_t count = COUNT_UP_TO(file->edges, from, address);
	uint64_t sum = 0;

	while (count && file->edges[count - 1].from == address)
		sum += file->edges[--count].count;
	return sum;
}
