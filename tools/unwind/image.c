/* Reads the segments, sections and function symbols of an ELF file. */
#include "tools/unwind/image.h"

#include "tools/lib/binary.h"

/*
 * Code segments at most this far apart share a table. That leaves out a kernel's start-up code,
 * which is linked at its physical address.
 */
#define MAX_HOLE (64 * MIB)
#define MAX_CODE (2 * GIB)

static struct cursor file_bytes(const struct unwind_image *image, uint64_t offset, uint64_t size)
{
	struct cursor file = image->file;

	cursor_take(&file, offset);
	return cursor_take(&file, size);
}

static bool needs_libraries(const struct unwind_image *image, const GElf_Phdr *dynamic)
{
	struct cursor entries = file_bytes(image, dynamic->p_offset, dynamic->p_filesz);

	while (cursor_has_more(&entries)) {
		if (cursor_fixed(&entries, sizeof(Elf64_Sxword)) == DT_NEEDED)
			return true;
		cursor_take(&entries, sizeof(Elf64_Xword));
	}
	return false;
}

static void add_segment(struct unwind_image *image, const GElf_Phdr *segment)
{
	uint64_t start = segment->p_vaddr, end = start + segment->p_filesz;

	if (image->segment_count == IMAGE_MAX_SEGMENTS || end <= start ||
	    file_bytes(image, segment->p_offset, segment->p_filesz).bad)
		return;
	image->segments[image->segment_count++] = *segment;
	if (!(segment->p_flags & PF_X) || end - start > MAX_CODE)
		return;
	if (image->code_end && start - image->code_end <= MAX_HOLE &&
	    end - image->code_start <= MAX_CODE) {
		image->code_end = max_u64(end, image->code_end);
	} else if (end - start > image->code_end - image->code_start) {
		image->code_start = start;
		image->code_end = end;
	}
}

void unwind_image_open(struct unwind_image *image, Elf *elf)
{
	size_t size = 0;
	const uint8_t *bytes = (const uint8_t *)elf_rawfile(elf, &size);
	bool interpreted = false, dependent = false;
	GElf_Ehdr header;
	GElf_Phdr segment;

	*image = (struct unwind_image){.elf = elf};
	if (!bytes || !gelf_getehdr(elf, &header))
		return;
	image->file = (struct cursor){.at = bytes, .end = bytes + size};
	image->is_x86_64 = header.e_machine == EM_X86_64;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			add_segment(image, &segment);
		else if (segment.p_type == PT_GNU_EH_FRAME)
			image->frame_header = segment.p_vaddr;
		else if (segment.p_type == PT_INTERP)
			interpreted = true;
		else if (segment.p_type == PT_DYNAMIC)
			dependent = needs_libraries(image, &segment);
	}
	/* Older linkers give a library the start of its code as an entry point. */
	if (interpreted || !dependent)
		image->entry = header.e_entry;
}

struct cursor unwind_image_at(const struct unwind_image *image, uint64_t address, uint32_t flags)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];
		uint64_t offset = address - segment->p_vaddr;

		if (offset < segment->p_filesz && (segment->p_flags & flags) == flags)
			return file_bytes(image, segment->p_offset + offset,
					  segment->p_filesz - offset);
	}
	return (struct cursor){.bad = true};
}

struct cursor unwind_image_section(const struct unwind_image *image, const char *name,
				   GElf_Shdr *header)
{
	if (binary_section(image->elf, name, header))
		return file_bytes(image, header->sh_offset, header->sh_size);
	*header = (GElf_Shdr){0};
	return (struct cursor){.bad = true};
}

static bool is_cold(struct cursor names, uint32_t offset)
{
	cursor_take(&names, offset);
	return !names.bad &&
	       memmem(names.at, strnlen((const char *)names.at, cursor_size(names)), ".cold", 5);
}

static void read_symbols(struct cursor table, struct cursor names, seed_sink *sink, void *context)
{
	Elf64_Sym symbol;

	while (!table.bad && cursor_size(table) >= sizeof(symbol)) {
		memcpy(&symbol, cursor_take(&table, sizeof(symbol)).at, sizeof(symbol));
		if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
			sink(context, (struct seed){symbol.st_value, symbol.st_size,
						    is_cold(names, symbol.st_name)});
	}
}

void unwind_image_functions(const struct unwind_image *image, seed_sink *sink, void *context)
{
	static const char *const sections[][2] = {{".init", ".init_array"},
						  {".fini", ".fini_array"}};
	GElf_Shdr header;

	read_symbols(unwind_image_section(image, ".symtab", &header),
		     unwind_image_section(image, ".strtab", &header), sink, context);
	read_symbols(unwind_image_section(image, ".dynsym", &header), (struct cursor){.bad = true},
		     sink, context);
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		if (!unwind_image_section(image, sections[i][0], &header).bad)
			sink(context, (struct seed){.start = header.sh_addr});
		struct cursor list = unwind_image_section(image, sections[i][1], &header);
		while (cursor_has_more(&list))
			sink(context,
			     (struct seed){.start = cursor_fixed(&list, sizeof(uint64_t))});
	}
}
