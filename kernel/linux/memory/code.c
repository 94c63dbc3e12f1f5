/* Tells the profiler which part of which ELF file an executable area holds. */
#include "kernel/linux/files/host.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/linux/process/elf.h"
#include "kernel/profile/profile.h"

static const char *lasting_path(struct node *node)
{
	char path[PATH_MAX];

	if (!node->code_path)
		node->code_path = text_copy(node_describe(node, path));
	return node->code_path;
}

/* Segments may share a page of the file, so an executable one is the better match. */
static const Elf64_Phdr *segment_at(const struct elf *elf, uint64_t offset)
{
	const Elf64_Phdr *match = NULL;

	FOR_EACH_SEGMENT(segment, elf) {
		if (segment->p_type == PT_LOAD &&
		    offset >= align_down(segment->p_offset, PAGE_SIZE) &&
		    offset < segment->p_offset + segment->p_filesz &&
		    !(match && match->p_flags & PF_X))
			match = segment;
	}
	return match;
}

struct code area_code(const struct area *area)
{
	struct code code = {.start = area->start, .end = area->end};
	struct elf elf;

	if (!area->node || elf_read(&elf, area->node))
		return code;
	const Elf64_Phdr *segment = segment_at(&elf, area->offset), *first = elf_first_code(&elf);

	if (!segment)
		return code;
	code.path = lasting_path(area->node);
	code.image = area->node->written ? NULL : host_image(area->node);
	code.bias = (area->start - area->offset) - (segment->p_vaddr - segment->p_offset);
	code.log_address = code.bias + align_down(first->p_vaddr, first->p_align ?: 1);
	return code;
}

void area_announce(const struct area *area)
{
	profile_pause();
	struct code code = area_code(area);
	bool done = profile_map_code(&code);

	profile_resume();
	if (!done)
		out_of_memory();
}
