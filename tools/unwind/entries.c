/* Parses CIEs (common information entries) and FDEs (frame description entries). */
#include "tools/unwind/entries.h"

#include <elfutils/libdw.h>
#include <zlib.h>

#include "tools/lib/host.h"

#define ENTRY_ALIGNMENT   4
#define MAX_CIE_PROGRAM   256
#define MAX_DEFLATE_RATIO 1032
#define APPLICATION_MASK  0xf0 /* of a DW_EH_PE encoding: what the number is relative to */

struct section_reader {
	const struct unwind_image *image;
	Elf_Data data;
	uint64_t address; /* of .eh_frame; 0 for .debug_frame */
	Dwarf_Off cie_offset;
	struct cie cie; /* the CIE that was read last; valid if `cie_sound` */
	bool cie_sound;
};

static bool read_entry(struct section_reader *reader, Dwarf_Off offset, Dwarf_Off *next,
		       Dwarf_CFI_Entry *entry)
{
	return dwarf_next_cfi(reader->image->file.at, &reader->data, reader->address != 0, offset,
			      next, entry) == 0 &&
	       *next > offset;
}

/* Reads an address that is stored at link address `where`. */
static uint64_t read_address(struct cursor *cursor, uint8_t encoding, uint64_t where)
{
	uint64_t value = cursor_encoded(cursor, encoding);

	if ((encoding & APPLICATION_MASK) == DW_EH_PE_pcrel)
		return where + value;
	cursor->bad |= (encoding & APPLICATION_MASK) != DW_EH_PE_absptr;
	return value;
}

static bool parse_cie(const struct unwind_image *image, const Dwarf_CIE *raw, struct cie *cie)
{
	*cie = (struct cie){
		.program = {.at = raw->initial_instructions, .end = raw->initial_instructions_end},
		.code_alignment = raw->code_alignment_factor,
		.data_alignment = (uint64_t)raw->data_alignment_factor,
		.augmented = raw->augmentation[0] == 'z'};
	if ((image->is_x86_64 && raw->return_address_register != UNWIND_REGISTERS) ||
	    cursor_size(cie->program) > MAX_CIE_PROGRAM)
		return false;
	if (!cie->augmented)
		return !raw->augmentation[0];

	struct cursor data = {.at = raw->augmentation_data, .end = cie->program.at};
	for (const char *letter = raw->augmentation + 1; *letter; letter++) {
		if (*letter == 'R')
			cie->encoding = (uint8_t)cursor_fixed(&data, 1);
		else if (*letter == 'P')
			cursor_encoded(&data, (uint8_t)cursor_fixed(&data, 1));
		else if (*letter == 'L')
			cursor_fixed(&data, 1);
	}
	return !data.bad;
}

static bool load_cie(struct section_reader *reader, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (offset != reader->cie_offset) {
		reader->cie_offset = offset;
		reader->cie_sound = offset < reader->data.d_size &&
				    read_entry(reader, offset, &next, &entry) &&
				    dwarf_cfi_cie_p(&entry) &&
				    parse_cie(reader->image, &entry.cie, &reader->cie);
	}
	return reader->cie_sound;
}

static bool parse_fde(struct section_reader *reader, const Dwarf_FDE *raw, struct fde *fde)
{
	struct cursor body = {.at = raw->start, .end = raw->end};
	uint64_t where = reader->address + (uint64_t)(raw->start - (uint8_t *)reader->data.d_buf);

	if (!load_cie(reader, raw->CIE_pointer))
		return false;
	uint64_t start = read_address(&body, reader->cie.encoding, where);
	uint64_t size = cursor_encoded(&body, reader->cie.encoding);
	if (reader->cie.augmented)
		cursor_take(&body, cursor_leb(&body, false));

	/* A linker leaves 0 as the start of a function that it has dropped. */
	struct cursor code = unwind_image_at(reader->image, start, PF_X);
	*fde = (struct fde){
		.start = start, .end = start + size, .program = body, .cie = reader->cie};
	return start && size && !body.bad && !cursor_take(&code, size).bad;
}

/*
 * A damaged length leads to bytes that are no entry. The search for the next entry then resumes
 * just after the start of the last good one.
 */
static void read_section(const struct unwind_image *image, struct cursor bytes, uint64_t address,
			 fde_sink *sink, void *context)
{
	if (!cursor_has_more(&bytes))
		return;
	struct section_reader reader = {.image = image,
					.data = {.d_buf = (void *)bytes.at,
						 .d_size = cursor_size(bytes),
						 .d_type = ELF_T_BYTE,
						 .d_version = EV_CURRENT},
					.address = address,
					.cie_offset = UINT64_MAX};

	for (Dwarf_Off offset = 0, retry = 0, next; retry < reader.data.d_size;) {
		Dwarf_CFI_Entry entry;
		struct fde fde;
		bool sound = read_entry(&reader, offset, &next, &entry);

		if (sound && dwarf_cfi_cie_p(&entry))
			sound = load_cie(&reader, offset);
		else if (sound && (sound = parse_fde(&reader, &entry.fde, &fde)))
			sink(context, &fde);
		retry = (sound ? offset : retry) + ENTRY_ALIGNMENT;
		offset = sound ? next : retry;
	}
}

/* A file without section headers still has a segment that points to its .eh_frame. */
static struct cursor find_eh_frame(const struct unwind_image *image, uint64_t *address)
{
	GElf_Shdr section;
	struct cursor bytes = unwind_image_section(image, ".eh_frame", &section);

	*address = section.sh_addr;
	if (!bytes.bad || !image->frame_header)
		return bytes;

	struct cursor header = unwind_image_at(image, image->frame_header, 0);
	uint8_t encoding = (uint8_t)(cursor_fixed(&header, sizeof(uint32_t)) >> 8);
	*address = read_address(&header, encoding, image->frame_header + sizeof(uint32_t));
	return header.bad ? header : unwind_image_at(image, *address, 0);
}

/* Uses zlib directly, because elf_compress would write to the caller's copy of the file. */
static void *inflate_section(struct cursor *bytes)
{
	uint64_t type = cursor_fixed(bytes, sizeof(uint64_t));
	uLongf size = cursor_fixed(bytes, sizeof(uint64_t));

	cursor_take(bytes, sizeof(Elf64_Chdr) - 2 * sizeof(uint64_t));
	uLong packed = cursor_size(*bytes);
	if (bytes->bad || type != ELFCOMPRESS_ZLIB || size / MAX_DEFLATE_RATIO > packed) {
		bytes->bad = true;
		return NULL;
	}
	uint8_t *plain = allocate(size, 1);
	uncompress(plain, &size, bytes->at, packed); /* after an error, `size` bytes are good */
	*bytes = (struct cursor){.at = plain, .end = plain + size};
	return plain;
}

void entries_read_eh_frame(const struct unwind_image *image, fde_sink *sink, void *context)
{
	uint64_t address;
	struct cursor bytes = find_eh_frame(image, &address);

	read_section(image, bytes, address, sink, context);
}

void *entries_read_debug_frame(const struct unwind_image *image, fde_sink *sink, void *context)
{
	GElf_Shdr section;
	struct cursor bytes = unwind_image_section(image, ".debug_frame", &section);
	void *storage =
		!bytes.bad && (section.sh_flags & SHF_COMPRESSED) ? inflate_section(&bytes) : NULL;

	read_section(image, bytes, 0, sink, context);
	return storage;
}
