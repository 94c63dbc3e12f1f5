/* Reads the interpreter and the dynamic section of an ELF file. */
#include "tools/bareprof/pack/linking.h"

#include <string.h>

#include "tools/lib/array.h"
#include "tools/lib/binary.h"

struct strings {
	const char *bytes;
	uint64_t size;
};

bool elf_is_loadable(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       header.e_machine == EM_X86_64 &&
	       (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

static const char *string_at(struct strings strings, uint64_t offset)
{
	if (!strings.bytes || offset >= strings.size ||
	    !memchr(strings.bytes + offset, '\0', strings.size - offset))
		return NULL;
	return strings.bytes + offset;
}

static Elf_Data *segment_data(Elf *elf, uint32_t type, Elf_Type contents)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == type)
			return elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
						    segment.p_filesz, contents);
	return NULL;
}

static struct strings dynamic_strings(Elf *elf, Elf_Data *dynamic)
{
	uint64_t address = 0, size = 0;
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == DT_STRTAB)
			address = entry.d_un.d_ptr;
		else if (entry.d_tag == DT_STRSZ)
			size = entry.d_un.d_val;
	}
	return (struct strings){(const char *)binary_bytes(elf, address, size), size};
}

static bool has_string(struct strings strings, const char *symbol)
{
	return strings.bytes && memmem(strings.bytes, strings.size, symbol, strlen(symbol) + 1);
}

struct linking linking_read(Elf *elf)
{
	Elf_Data *name = segment_data(elf, PT_INTERP, ELF_T_BYTE);
	Elf_Data *dynamic = segment_data(elf, PT_DYNAMIC, ELF_T_DYN);
	struct strings strings = dynamic_strings(elf, dynamic);
	struct linking linking = {0};
	GElf_Dyn entry;

	if (name)
		linking.interpreter = string_at((struct strings){name->d_buf, name->d_size}, 0);
	for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
		const char *text = string_at(strings, entry.d_un.d_val);

		if (entry.d_tag == DT_NEEDED && text)
			arrput(linking.needed, text);
		else if (entry.d_tag == DT_SONAME)
			linking.soname = text;
		else if (entry.d_tag == DT_RPATH)
			linking.rpath = text;
		else if (entry.d_tag == DT_RUNPATH)
			linking.runpath = text;
	}
	linking.unwinds =
		!(linking.soname && !strcmp(linking.soname, "libc.so.6")) &&
		(has_string(strings, "pthread_exit") || has_string(strings, "pthread_cancel") ||
		 has_string(strings, "backtrace"));
	linking.checks_leaks = has_string(strings, "__lsan_is_turned_off");
	return linking;
}
