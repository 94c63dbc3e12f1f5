/* Finds the files of an image, and the function at each of its addresses. */
#include "tools/report/symbols/image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "tools/lib/array.h"
#include "tools/lib/intern.h"

#define DEBUG_FOLDER   "/usr/lib/debug"
#define FREEBSD_KERNEL "/boot/kernel" /* older logs name the kernel and its modules without it */

struct image *image_new(const char *path, struct build_id id, const char *root)
{
	struct image *image = allocate(1, sizeof(*image));

	image->path = path ? intern_text(path) : NULL;
	image->label = intern_safe(path ?: "[unknown]");
	image->name = intern_text(basename(image->label));
	image->id = id;
	image->root = root;
	image->opened = image->quiet = !path;
	return image;
}

void image_free(struct image *image)
{
	lines_close(image->lines);
	binary_close(image->debug);
	binary_close(image->elf);
	arrfree(image->saved);
	arrfree(image->saved_variables);
	arrfree(image->variables.symbols);
	arrfree(image->pieces);
	arrfree(image->tables.symbols);
	arrfree(image->stubs.symbols);
	arrfree(image->frames.symbols);
	free(image);
}

/* Without a build ID, this host's file of the same name is trusted only if it is FreeBSD's. */
static bool matches(const struct image *image, Elf *elf, bool under_root)
{
	if (!image->id.size)
		return under_root || elf_getident(elf, NULL)[EI_OSABI] == ELFOSABI_FREEBSD;
	struct build_id id = binary_build_id(elf);
	return memcmp(&id, &image->id, sizeof(id)) == 0;
}

static Elf *try_file(struct image *image, char *owned_path, bool under_root)
{
	const char *path = intern_owned(owned_path);
	Elf *elf = binary_open(path);

	if (elf && matches(image, elf, under_root)) {
		image->found = intern_owned(realpath(path, NULL) ?: format_text("%s", path));
		return elf;
	}
	if (elf)
		image->problem = image->id.size ? "has changed since it was profiled"
						: "may not be the file that was profiled";
	else if (!image->problem)
		image->problem = errno == ENOENT ? "is missing" : "cannot be read";
	binary_close(elf);
	return NULL;
}

static Elf *find_file(struct image *image)
{
	const char *root = image->root, *path = image->path;
	const char *folder = strchr(path, '/') ? "" : FREEBSD_KERNEL "/";
	Elf *elf = NULL;

	if (root)
		elf = try_file(image, format_text("%s/%s%s", root, folder, path), true)
			      ?: try_file(image, format_text("%s/%s", root, basename(path)),
					  image->id.size);
	return elf ?: try_file(image, format_text("%s%s", folder, path), false);
}

static Elf *find_debug_by_id(struct image *image, const char *root)
{
	char digits[2 * NOTE_MAX_BUILD_ID + 1];

	build_id_text(&image->id, digits);
	return try_file(
		image,
		format_text("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, digits, digits + 2),
		false);
}

static Elf *find_debug_by_link(struct image *image, const char *root)
{
	GElf_Word checksum;
	const char *link = image->elf ? dwelf_elf_gnu_debuglink(image->elf, &checksum) : NULL;
	const char *path = image->path;
	int folder = (int)(basename(path) - path);

	if (!link)
		return NULL;
	return try_file(image, format_text("%s%.*s%s", root, folder, path, link), false)
		?: try_file(image, format_text("%s%.*s.debug/%s", root, folder, path, link), false)
		?: try_file(image, format_text("%s" DEBUG_FOLDER "%.*s%s", root, folder, path, link), false);
}

static Elf *find_debug(struct image *image, const char *root)
{
	if (!root || !image->id.size)
		return NULL;
	return find_debug_by_id(image, root) ?: find_debug_by_link(image, root);
}

static void open_files(struct image *image)
{
	if (image->opened)
		return;
	image->opened = true;
	image->elf = find_file(image);
	const char *problem = image->problem, *found = image->found;
	image->debug = find_debug(image, image->root) ?: find_debug(image, "");
	image->problem = problem;
	image->found = found;
}

static void say_missing(struct image *image)
{
	if (!image->quiet)
		say("%s %s; --root DIR says where to find the right file", image->path,
		    image->problem);
	image->quiet = true;
}

Elf *image_elf_if_any(struct image *image)
{
	open_files(image);
	return image->elf;
}

Elf *image_elf(struct image *image)
{
	if (!image_elf_if_any(image))
		say_missing(image);
	return image->elf;
}

struct lines *image_lines(struct image *image)
{
	open_files(image);
	if (!image->lines_opened)
		image->lines = lines_open(image->debug) ?: lines_open(image_elf(image));
	image->lines_opened = true;
	return image->lines;
}

const struct symbol *image_functions(struct image *image)
{
	open_files(image);
	if (!image->tables.built)
		image->tables =
			(struct lazy_symbols){true, symbols_from_tables(image->elf, image->debug)};
	return image->tables.symbols;
}

static const struct symbol *find_in(struct lazy_symbols *lazy, struct symbol *(*build)(Elf *),
				    Elf *elf, uint64_t address)
{
	if (elf && !lazy->built)
		*lazy = (struct lazy_symbols){true, build(elf)};
	return symbols_find(lazy->symbols, address);
}

/* Returns the range around `address` in which no known function starts; empty outside code. */
static struct symbol gap_around(const struct image *image, uint64_t address)
{
	struct symbol gap = {0};
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; image->elf && (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    address - header.sh_addr < header.sh_size)
			gap = (struct symbol){.start = header.sh_addr,
					      .end = header.sh_addr + header.sh_size};
	if (!gap.end)
		return gap;
	symbols_narrow(image->tables.symbols, address, &gap);
	symbols_narrow(image->frames.symbols, address, &gap);
	return gap;
}

/*
 * Finds a function by decoding instructions. `named` is a symbol without a size, or NULL. In a
 * stripped file, unnamed functions may follow it.
 */
static const struct symbol *find_piece(struct image *image, const struct symbol *named,
				       uint64_t address)
{
	const struct symbol *piece = symbols_find(image->pieces, address);

	if (piece)
		return piece;
	struct symbol gap = gap_around(image, address);

	gap.name = named && named->start == gap.start ? named->name : NULL;
	if (gap.end)
		symbols_add_pieces(&image->pieces, image->elf, gap);
	return symbols_find(image->pieces, address);
}

static bool is_stripped(const struct image *image)
{
	GElf_Shdr header;

	return !image->debug && !binary_section(image->elf, ".symtab", &header);
}

/* `saved` is an unnamed range from the profile, or NULL. It spares decoding the code again. */
static const struct symbol *find_in_files(struct image *image, const struct symbol *saved,
					  uint64_t address)
{
	const struct symbol *named = symbols_find(image_functions(image), address);

	if (named && !named->guessed)
		return named;
	/* A symbol without a size does not reach into a function that has lost its name. */
	const struct symbol *range =
		find_in(&image->frames, symbols_from_frames, image->elf, address);
	if (named && (range ? range->start <= named->start : !is_stripped(image)))
		return named;
	return find_in(&image->stubs, symbols_from_plt, image->elf, address)
		?: range ?: saved ?: find_piece(image, named, address);
}

struct symbol image_function(struct image *image, uint64_t address)
{
	const struct symbol *saved = symbols_find(image->saved, address);

	if (saved && saved->name)
		return *saved;
	const struct symbol *found = find_in_files(image, saved, address);
	if (!found && !image->elf)
		say_missing(image);
	return found ? *found : (struct symbol){.start = address, .end = address + 1};
}

const char *image_function_name(const struct image *image, struct symbol function)
{
	if (function.name)
		return symbol_display_name(function.name, false);
	return intern_format("%s%s0x%" PRIx64, image->path ? image->name : "",
			     image->path ? "+" : "", function.start);
}
