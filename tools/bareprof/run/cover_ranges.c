/* Resolves file names, function patterns and addresses to ranges of link addresses. */
#include "tools/bareprof/run/cover_ranges.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "tools/lib/array.h"
#include "tools/lib/intern.h"
#include "tools/lib/values.h"
#include "tools/report/symbols/disassemble.h"

#define PAGE (4 * KIB)

struct candidate {
	struct image *image;
	struct cover_range *ranges;
};

static struct candidate *add_candidate(struct candidate **files, const char *path)
{
	ARRAY_FOREACH(file, *files)
		if (strcmp(file->image->path, path) == 0)
			return file;

	Elf *elf = binary_open(path);
	if (!elf)
		usage_error("cannot trace %s: %s", path, strerror(errno));
	arrput(*files, ((struct candidate){.image = image_new(path, binary_build_id(elf), NULL)}));
	binary_close(elf);
	return &arrlast(*files);
}

/* "libz", "libz.so" and "libz.so.1" all name libz.so.1.2.13, and "libc" names libc-2.31.so. */
static bool is_named(const char *path, const char *name)
{
	const char *rest = strrchr(path, '/') + 1;

	if (strncmp(rest, name, strlen(name)) != 0)
		return false;
	rest += strlen(name);
	return !*rest || *rest == '.' || (rest[0] == '-' && rest[1] >= '0' && rest[1] <= '9');
}

static struct candidate *find_file(struct candidate **files, const char *name)
{
	if (!strchr(name, '/')) {
		ARRAY_FOREACH(file, *files)
			if (is_named(file->image->path, name))
				return file;
		return NULL;
	}
	char *path = realpath(name, NULL);
	if (!path)
		usage_error("--range %s: %s", name, strerror(errno));
	return add_candidate(files, intern_owned(path));
}

/* The ranges cover whole pages, so that data beside the code is never overwritten with INT3. */
static void add_whole_file(struct candidate *file)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image_elf(file->image), i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			arrput(file->ranges,
			       ((struct cover_range){
				       align_down(segment.p_vaddr, PAGE),
				       align_up(segment.p_vaddr + segment.p_filesz, PAGE)}));
	if (!file->ranges)
		usage_error("%s has no code", file->image->path);
}

/* The pieces that GCC splits off, such as f.cold and f.part.0, go with their function. */
static bool matches(const char *pattern, const char *name)
{
	char *stem = format_text("%.*s", (int)strcspn(name, "."), name);
	const char *shown = *stem == '_' ? symbol_display_name(stem, false) : stem;
	bool found = !fnmatch(pattern, name, 0) || !fnmatch(pattern, stem, 0) ||
		     !fnmatch(pattern, shown, 0) || !strcmp(pattern, shown);

	free(stem);
	return found;
}

static bool add_functions(struct candidate *file, const char *pattern)
{
	const struct symbol *functions = image_functions(file->image);
	size_t before = arrlenu(file->ranges);

	ARRAY_FOREACH(function, functions)
		if (function->start < function->end && matches(pattern, function->name))
			arrput(file->ranges,
			       ((struct cover_range){function->start, function->end}));
	return arrlenu(file->ranges) > before;
}

/* An INT3 in the middle of an instruction would change what the program does. */
static bool starts_instruction(const struct candidate *file, uint64_t address)
{
	struct symbol function = image_function(file->image, address);
	struct listed_instruction *list = disassemble(file->image, function.start, function.end);
	bool found = false;

	ARRAY_FOREACH(instruction, list)
		found |= instruction->address == address;
	arrfree(list);
	return found;
}

static void add_addresses(struct candidate *file, const char *text)
{
	char *end;
	struct cover_range range = {.start = strtoull(text, &end, 16)};

	if (*end == '-')
		range.end = strtoull(end + 1, &end, 16);
	if (*end || range.start >= range.end)
		usage_error(
			"--range %s: addresses are given as 0xSTART-0xEND, with START below END",
			text);
	if (!binary_bytes(image_elf(file->image), range.start, range.end - range.start))
		usage_error("--range %s: %s has no code at these link addresses", text,
			    file->image->path);
	if (!starts_instruction(file, range.start))
		usage_error("--range %s: no instruction starts at %#" PRIx64, text, range.start);
	arrput(file->ranges, range);
}

/* A colon that is not half of C++'s "::" ends the name of a file. */
static void add_range(struct candidate **files, const char *text)
{
	const char *colon = strchr(text, ':');
	bool has_file = colon && colon[1] != ':';
	const char *name = intern_format(
		"%.*s", (int)(has_file ? (size_t)(colon - text) : strlen(text)), text);
	const char *part = has_file ? colon + 1 : text;
	bool found = false;

	if (!has_file && strncmp(part, "0x", 2) != 0 && !strchr(part, '/'))
		ARRAY_FOREACH(file, *files)
			found = found || add_functions(file, part);
	if (found)
		return;

	struct candidate *file = strncmp(text, "0x", 2) == 0 ? *files : find_file(files, name);
	if (!file)
		usage_error("--range %s: the program and its libraries have no %s of that name; "
			    "give a library that is loaded later by its path",
			    name, has_file ? "file" : "function or file");
	if (strncmp(part, "0x", 2) == 0)
		add_addresses(file, part);
	else if (!has_file)
		add_whole_file(file);
	else if (!add_functions(file, part))
		usage_error("--range %s: %s has no function of that name", text, file->image->path);
}

static int compare_ranges(const void *a, const void *b)
{
	return compare_u64(((const struct cover_range *)a)->start,
			   ((const struct cover_range *)b)->start);
}

static void merge_ranges(struct candidate *file)
{
	size_t kept = 0;

	ARRAY_SORT(file->ranges, compare_ranges);
	ARRAY_FOREACH(range, file->ranges) {
		if (kept && range->start <= file->ranges[kept - 1].end)
			file->ranges[kept - 1].end =
				max_u64(file->ranges[kept - 1].end, range->end);
		else
			file->ranges[kept++] = *range;
	}
	arrsetlen(file->ranges, kept);
}

static void describe(struct cover_targets *targets, struct cover_file *entry,
		     const struct candidate *file)
{
	entry->range_count = (uint32_t)arrlen(file->ranges);
	entry->build_id_size = file->image->id.size;
	memcpy(entry->build_id, file->image->id.bytes, sizeof(entry->build_id));
	snprintf(entry->path, sizeof(entry->path), "%s", file->image->path);
	memcpy((void *)cover_ranges(targets, entry), file->ranges,
	       entry->range_count * sizeof(*file->ranges));
}

static struct cover_targets *lay_out(struct candidate *files, size_t *size)
{
	struct cover_targets header = {.part = COVER_TARGETS};

	ARRAY_FOREACH(file, files) {
		merge_ranges(file);
		header.file_count += file->ranges != NULL;
		header.range_count += (uint32_t)arrlen(file->ranges);
	}
	if (header.range_count > COVER_MAX_RANGES)
		usage_error("--range chooses more than %d pieces of code; name their file instead",
			    COVER_MAX_RANGES);
	*size = cover_targets_size(&header);

	struct cover_targets *targets = memcpy(allocate(1, *size), &header, sizeof(header));
	struct cover_file *entry = targets->files;
	uint32_t first_range = 0;

	ARRAY_FOREACH(file, files) {
		if (!file->ranges)
			continue;
		entry->first_range = first_range;
		describe(targets, entry, file);
		first_range += entry++->range_count;
	}
	return targets;
}

struct cover_targets *cover_targets_from(const struct invocation *run, const char **texts,
					 size_t *size)
{
	struct candidate *files = NULL;

	add_candidate(&files, run->executable);
	for (const char **library = run->libraries; library && *library; library++)
		add_candidate(&files, *library);
	if (!texts)
		add_whole_file(files);
	ARRAY_FOREACH(text, texts)
		add_range(&files, *text);

	struct cover_targets *targets = lay_out(files, size);
	ARRAY_FOREACH(file, files) {
		image_free(file->image);
		arrfree(file->ranges);
	}
	arrfree(files);
	return targets;
}
