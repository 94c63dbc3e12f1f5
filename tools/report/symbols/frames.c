/* The range of each function that .eh_frame describes. libdw splits the entries but keeps this. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "tools/lib/array.h"
#include "tools/lib/binary.h"
#include "tools/report/symbols/symbol.h"

#define FORMAT_MASK   0x0f
#define RELATION_MASK 0x70

struct frames {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t address; /* of the section */
};

/* 0 for the formats of varying size, which no linker uses for addresses. */
static size_t encoded_size(uint8_t encoding)
{
	static const uint8_t sizes[FORMAT_MASK + 1] = {
		[DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4,
		[DW_EH_PE_udata8] = 8, [DW_EH_PE_sdata2] = 2, [DW_EH_PE_sdata4] = 4,
		[DW_EH_PE_sdata8] = 8,
	};

	return sizes[encoding & FORMAT_MASK];
}

static uint64_t decode(const uint8_t *bytes, uint8_t encoding)
{
	size_t size = encoded_size(encoding);
	uint64_t value = encoding & DW_EH_PE_signed && bytes[size - 1] & 0x80 ? UINT64_MAX : 0;

	memcpy(&value, bytes, size);
	return value;
}

/* How the entries that share a CIE write addresses. Each letter of its augmentation has data. */
static uint8_t address_encoding(const struct frames *frames, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	size_t at = 0;

	if (dwarf_next_cfi(frames->ident, frames->data, true, offset, &offset, &entry) != 0 ||
	    !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;
	for (const char *letter = entry.cie.augmentation;
	     *letter && at < entry.cie.augmentation_data_size; letter++) {
		if (*letter == 'R')
			return entry.cie.augmentation_data[at];
		if (*letter == 'P')
			at += encoded_size(entry.cie.augmentation_data[at]);
		at += *letter == 'P' || *letter == 'L';
	}
	return DW_EH_PE_absptr;
}

static void add_range(struct symbol **ranges, const struct frames *frames, const Dwarf_FDE *entry)
{
	uint8_t encoding = address_encoding(frames, entry->CIE_pointer);
	size_t size = encoded_size(encoding);
	struct symbol range = {0};

	if (!size || entry->end - entry->start < (ptrdiff_t)(2 * size))
		return;
	range.start = decode(entry->start, encoding);
	if ((encoding & RELATION_MASK) == DW_EH_PE_pcrel)
		range.start +=
			frames->address + (uint64_t)(entry->start - (uint8_t *)frames->data->d_buf);
	range.end = range.start + decode(entry->start + size, encoding);
	if (range.start && range.end > range.start)
		arrput(*ranges, range);
}

struct symbol *symbols_from_frames(Elf *elf)
{
	GElf_Shdr header;
	Elf_Scn *section = binary_section(elf, ".eh_frame", &header);
	struct symbol *ranges = NULL;
	Dwarf_CFI_Entry entry;

	if (!section)
		return NULL;
	struct frames frames = {(unsigned char *)elf_getident(elf, NULL),
				elf_rawdata(section, NULL), header.sh_addr};
	for (Dwarf_Off at = 0;
	     frames.data && frames.data->d_buf &&
	     dwarf_next_cfi(frames.ident, frames.data, true, at, &at, &entry) == 0;)
		if (!dwarf_cfi_cie_p(&entry))
			add_range(&ranges, &frames, &entry.fde);
	symbols_sort(ranges);
	return ranges;
}
