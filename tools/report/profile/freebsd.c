/* FreeBSD logs only where an image starts. The rest has to come from the file. */

#include "tools/report/profile/state.h"

#define UNKNOWN_EXTENT GIB /* how far an image whose file is missing is taken to reach */

struct extent {
	uint64_t start, end; /* link addresses of the code; `end` is 0 if unknown */
	uint64_t entry;
	const char *interpreter;
};

static struct extent extent_of(struct image *image)
{
	struct extent extent = {0};
	Elf *elf = image_elf_if_any(image);
	GElf_Ehdr header;
	GElf_Phdr segment;

	if (!elf || !gelf_getehdr(elf, &header))
		return extent;
	extent.entry = header.e_entry;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		const char *path =
			segment.p_type == PT_INTERP && segment.p_filesz
				? (const char *)binary_bytes(elf, segment.p_vaddr, segment.p_filesz)
				: NULL;

		if (path && !path[segment.p_filesz - 1])
			extent.interpreter = path;
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		if (!extent.end)
			extent.start = align_down(segment.p_vaddr, segment.p_align ?: 1);
		extent.end = segment.p_vaddr + segment.p_memsz;
	}
	return extent;
}

static struct extent extent_of_path(struct profile *profile, const char *path, uint32_t *image)
{
	*image = image_find(profile, path, (struct build_id){0});
	return extent_of(profile->images[*image]);
}

static uint64_t guess_end(struct profile *profile, uint32_t pid, uint64_t start)
{
	uint64_t end = start + min_u64(UNKNOWN_EXTENT, UINT64_MAX - start);

	ARRAY_FOREACH(mapping, profile_process(profile, pid)->mappings)
		if (mapping->start > start)
			end = min_u64(end, mapping->start);
	return end;
}

void freebsd_map_in(struct profile *profile, uint32_t pid, const char *path, uint64_t start)
{
	struct mapping mapping = {.start = start};
	struct extent extent = extent_of_path(profile, path, &mapping.image);

	mapping.bias = start - extent.start;
	mapping.end = extent.end ? extent.end + mapping.bias : guess_end(profile, pid, start);
	process_map(profile, pid, mapping);
}

/* Before version 10 the record has only the entry address: the loader's, if there is one. */
void freebsd_exec(struct profile *profile, const struct pmclog_exec *record)
{
	uint32_t image;
	struct extent program = extent_of_path(profile, record->path, &image);
	uint64_t start = record->loader_base;

	freebsd_map_in(profile, record->pid, record->path, program.start + record->bias);
	if (!program.interpreter || !start)
		return;
	if (profile->run.version < PMCLOG_VERSION) {
		struct extent loader = extent_of_path(profile, program.interpreter, &image);

		if (!loader.end)
			return;
		start += loader.start - loader.entry;
	}
	freebsd_map_in(profile, record->pid, program.interpreter, start);
}
