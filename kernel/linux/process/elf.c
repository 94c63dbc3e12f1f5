/* Validates the headers of an ELF file, and maps its segments. */
#include "kernel/linux/process/elf.h"

#include "kernel/linux/process/process.h"

/* Leaves room for the stack and the loader wherever the file is placed. */
#define ELF_MAX_ADDRESS   BIT(44)
#define ELF_MAX_ALIGNMENT GIB

static bool header_is_valid(const Elf64_Ehdr *header)
{
	return !memcmp(header->e_ident, ELFMAG, SELFMAG) &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == EM_X86_64 &&
	       (header->e_type == ET_EXEC || header->e_type == ET_DYN) &&
	       header->e_phentsize == sizeof(Elf64_Phdr) && header->e_phnum <= ELF_MAX_SEGMENTS &&
	       header->e_entry < ELF_MAX_ADDRESS;
}

static bool segment_is_valid(const Elf64_Phdr *segment, uint64_t file_size)
{
	return segment->p_filesz <= segment->p_memsz && segment->p_vaddr < ELF_MAX_ADDRESS &&
	       segment->p_memsz < ELF_MAX_ADDRESS - segment->p_vaddr &&
	       !(segment->p_align & (segment->p_align - 1)) &&
	       segment->p_align <= ELF_MAX_ALIGNMENT &&
	       (!segment->p_filesz || (segment->p_offset <= file_size &&
				       segment->p_filesz <= file_size - segment->p_offset &&
				       (segment->p_vaddr - segment->p_offset) % PAGE_SIZE == 0));
}

long elf_read(struct elf *elf, struct node *node)
{
	if (contents_load(node, 0, &elf->header, sizeof(elf->header)) < sizeof(elf->header) ||
	    !header_is_valid(&elf->header))
		return -ENOEXEC;
	size_t size = elf->header.e_phnum * sizeof(Elf64_Phdr);

	if (contents_load(node, elf->header.e_phoff, elf->segments, size) < size)
		return -ENOEXEC;
	elf->node = node;
	elf->low = ELF_MAX_ADDRESS;
	elf->high = elf->bias = 0;
	elf->alignment = PAGE_SIZE;
	FOR_EACH_SEGMENT(segment, elf) {
		if (segment->p_type != PT_LOAD)
			continue;
		if (!segment_is_valid(segment, node->size))
			return -ENOEXEC;
		elf->low = min_u64(elf->low, align_down(segment->p_vaddr, PAGE_SIZE));
		elf->high = max_u64(elf->high,
				    align_up(segment->p_vaddr + segment->p_memsz, PAGE_SIZE));
		elf->alignment = max_u64(elf->alignment, segment->p_align);
	}
	return elf_first_code(elf) && (elf->header.e_type == ET_DYN || elf->low >= VM_BOTTOM)
		       ? 0
		       : -ENOEXEC;
}

const Elf64_Phdr *elf_segment(const struct elf *elf, uint32_t type)
{
	FOR_EACH_SEGMENT(segment, elf) {
		if (segment->p_type == type)
			return segment;
	}
	return NULL;
}

const Elf64_Phdr *elf_first_code(const struct elf *elf)
{
	FOR_EACH_SEGMENT(segment, elf) {
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_filesz)
			return segment;
	}
	return NULL;
}

struct area elf_area(const struct elf *elf, const Elf64_Phdr *segment)
{
	uint64_t start = elf->bias + segment->p_vaddr;

	return (struct area){
		.start = align_down(start, PAGE_SIZE),
		.end = segment->p_filesz ? align_up(start + segment->p_filesz, PAGE_SIZE)
					 : align_down(start, PAGE_SIZE),
		.protection = (segment->p_flags & PF_R ? PROT_READ : 0U) |
			      (segment->p_flags & PF_W ? PROT_WRITE : 0U) |
			      (segment->p_flags & PF_X ? PROT_EXEC : 0U),
		.node = elf->node,
		.offset = align_down(segment->p_offset, PAGE_SIZE),
	};
}

static void load_segment(const struct elf *elf, const Elf64_Phdr *segment)
{
	struct vm *vm = current_process()->vm;
	struct area area = elf_area(elf, segment);
	uint64_t start = elf->bias + segment->p_vaddr, data_end = start + segment->p_filesz;
	struct area zeros = {.start = area.end,
			     .end = align_up(start + segment->p_memsz, PAGE_SIZE),
			     .protection = area.protection,
			     .flags = anonymous_area_flags()};

	if (segment->p_filesz) {
		vm_map(vm, &area);
		if (segment->p_memsz > segment->p_filesz)
			copy_out(data_end, zero_page(), area.end - data_end);
	}
	if (zeros.end > zeros.start)
		vm_map(vm, &zeros);
}

void elf_load(const struct elf *elf)
{
	FOR_EACH_SEGMENT(segment, elf) {
		if (segment->p_type == PT_LOAD && segment->p_memsz)
			load_segment(elf, segment);
	}
}

uint64_t elf_headers_address(const struct elf *elf)
{
	FOR_EACH_SEGMENT(segment, elf) {
		uint64_t within = elf->header.e_phoff - segment->p_offset;

		if (segment->p_type == PT_LOAD && within < segment->p_filesz)
			return elf->bias + segment->p_vaddr + within;
	}
	return 0;
}
