/*
 * Divides a file's code into pieces that each have one source of rules, and adds their rows in
 * order of address.
 */
#include "tools/unwind/compile.h"

#include <stdlib.h>

#include "tools/lib/array.h"
#include "tools/unwind/entries.h"
#include "tools/unwind/go.h"
#include "tools/unwind/infer.h"
#include "tools/unwind/stubs.h"

#define OPCODE_RET     0xc3
#define MAX_TRAMPOLINE 256 /* bytes; the code of longer functions is not read */
#define MIN_SEARCHED   16  /* bytes; a shorter gap is taken for padding */
#define MIN_DESCRIBED  8   /* .text is searched if 1/8 of it is described */

/*
 * Inferring rules for more bytes than these would delay every run. Compiled code can fall back on
 * frame pointers, so its limit is lower.
 */
#define MAX_INFERRED MIB
#define MAX_ASSEMBLY (16 * MIB)

/* If several pieces start at one address, the source that is listed last wins. */
enum source {
	FROM_PLT,
	FROM_START_CODE,
	FROM_PROGRAM,
	FROM_GO,
	FROM_KIND
};

struct piece {
	uint64_t start, end;
	enum source source;
	uint8_t kind; /* enum unwind_kind, for FROM_START_CODE and FROM_KIND */
	struct cursor program;
	struct cie cie;
	const struct go_function *go;
};

struct compiler {
	struct unwind_image image;
	struct piece *pieces;
	struct go_layout go_layout;
	uint64_t switch_end; /* the end of the last piece that stopped during a stack switch */
	struct seed *seeds;  /* functions that lie between the pieces */
	size_t next_seed;
	uint64_t seed_bytes;
	uint64_t search_start, search_end; /* where functions without a name are looked for */
};

static struct cursor code_in(const struct unwind_image *image, uint64_t start, uint64_t end)
{
	struct cursor code = unwind_image_at(image, start, PF_X);

	return cursor_take(&code, min_u64(end - start, cursor_size(code)));
}

static void add_function(struct compiler *compiler, struct piece piece)
{
	const struct unwind_image *image = &compiler->image;
	const struct trampoline *trampoline =
		piece.end - piece.start <= MAX_TRAMPOLINE
			? stubs_trampoline(code_in(image, piece.start, piece.end))
			: NULL;

	if (trampoline) {
		/* The walk looks up the byte before a return address. */
		struct cursor before = code_in(image, piece.start - 1, piece.start);

		piece.start -= cursor_fixed(&before, 1) != OPCODE_RET;
		piece.source = FROM_KIND;
		piece.kind = trampoline->kind;
	} else if (piece.start == image->entry) {
		piece.source = FROM_KIND;
		piece.kind = UNWIND_OUTERMOST;
	}
	arrput(compiler->pieces, piece);
}

static void add_fde(void *compiler, const struct fde *fde)
{
	add_function(compiler, (struct piece){fde->start, fde->end, FROM_PROGRAM, 0, fde->program,
					      fde->cie, NULL});
}

static void add_go_functions(struct compiler *compiler, const struct go_function *functions)
{
	compiler->go_layout = go_find_layout(functions);
	for (size_t i = 0; i < arrlenu(functions); i++)
		add_function(compiler, (struct piece){.start = functions[i].start,
						      .end = functions[i].start +
							     cursor_size(functions[i].code),
						      .source = FROM_GO,
						      .go = &functions[i]});
}

static void add_stubs(struct compiler *compiler)
{
	static const char *const sections[] = {".plt", ".plt.got", ".plt.sec", ".iplt"};
	const struct unwind_image *image = &compiler->image;
	uint64_t entry = image->entry;
	GElf_Shdr header;

	for (size_t i = 0; i < COUNT_OF(sections); i++)
		if (!unwind_image_section(image, sections[i], &header).bad)
			arrput(compiler->pieces,
			       ((struct piece){.start = header.sh_addr,
					       .end = header.sh_addr + header.sh_size,
					       .source = FROM_PLT}));
	if (entry)
		arrput(compiler->pieces,
		       ((struct piece){.start = entry,
				       .end = entry +
					      stubs_start_size(unwind_image_at(image, entry, PF_X)),
				       .source = FROM_START_CODE,
				       .kind = UNWIND_OUTERMOST}));
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return compare_u64(a->start, b->start) ?: compare_u64(a->source, b->source);
}

static int compare_with_piece(const void *address, const void *item)
{
	const struct piece *piece = item;

	return *(const uint64_t *)address < piece->start ? -1
							 : *(const uint64_t *)address >= piece->end;
}

static void add_seed(void *context, struct seed seed)
{
	struct compiler *compiler = context;

	if (compiler->pieces && bsearch(&seed.start, compiler->pieces, arrlenu(compiler->pieces),
					sizeof(struct piece), compare_with_piece))
		return;
	arrput(compiler->seeds, seed);
	compiler->seed_bytes += min_u64(seed.size, MAX_INFERRED + 1);
}

/* Among symbols with the same address, one that has a size comes first. */
static int compare_seeds(const void *left, const void *right)
{
	const struct seed *a = left, *b = right;

	return compare_u64(a->start, b->start) ?: compare_u64(b->size, a->size);
}

static void add_rows(struct rows *rows, struct compiler *compiler, const struct piece *piece,
		     uint64_t end)
{
	const struct unwind_image *image = &compiler->image;

	if (piece->source == FROM_PROGRAM)
		compiler->switch_end =
			program_add_rows(rows, &piece->cie, piece->program, piece->start,
					 code_in(image, piece->start, end),
					 piece->start == compiler->switch_end)
				? end
				: 0;
	else if (piece->source == FROM_GO)
		go_add_rows(rows, piece->go, compiler->go_layout, end);
	else if (piece->source == FROM_PLT)
		stubs_add_plt(rows, code_in(image, piece->start, end), piece->start);
	else
		rows_add(rows, piece->start, end, &(struct unwind_rule){.kind = piece->kind});
}

static void infer_in(struct rows *rows, struct compiler *compiler, uint64_t start, uint64_t end)
{
	const struct seed *seeds = compiler->seeds;
	size_t first = compiler->next_seed, last;

	while (first < arrlenu(seeds) && seeds[first].start < start)
		first++;
	for (last = first; last < arrlenu(seeds) && seeds[last].start < end;)
		last++;
	compiler->next_seed = last;

	struct gap gap = {.code = code_in(&compiler->image, start, end),
			  .start = start,
			  .seeds = first < last ? &seeds[first] : NULL,
			  .seed_count = last - first,
			  .search_start = max_u64(start, compiler->search_start),
			  .search_end = min_u64(end, compiler->search_end)};
	bool takes_seeds = compiler->search_end || compiler->seed_bytes <= MAX_INFERRED;

	if (gap.search_start + MIN_SEARCHED <= gap.search_end || (gap.seeds && takes_seeds))
		infer_add_rows(rows, &gap);
}

/* Where a compiler has described much of the code, the rest is likely to be assembly. */
static void choose_search(struct compiler *compiler)
{
	GElf_Shdr text;
	uint64_t described = 0;

	unwind_image_section(&compiler->image, ".text", &text);
	ARRAY_FOREACH(piece, compiler->pieces)
		described += min_u64(piece->end - piece->start, text.sh_size - described);
	if (described >= text.sh_size / MIN_DESCRIBED && text.sh_size - described <= MAX_ASSEMBLY) {
		compiler->search_start = text.sh_addr;
		compiler->search_end = text.sh_addr + text.sh_size;
	}
}

static void add_gap(struct rows *rows, struct compiler *compiler, uint64_t start, uint64_t end)
{
	struct cursor code = code_in(&compiler->image, start, end);
	struct cursor sigreturn = stubs_find_sigreturn(code);
	struct unwind_rule leaf = rule_for_depth(sizeof(uint64_t));

	if (stubs_is_clone_exit(code))
		rows_add(rows, start, end, &leaf);
	if (sigreturn.at) {
		uint64_t before = start + (uint64_t)(sigreturn.at - code.at) - 1;

		infer_in(rows, compiler, start, before);
		start = min_u64(before + 1 + cursor_size(sigreturn), end);
		rows_add(rows, before, start + (start < end),
			 &(struct unwind_rule){.kind = UNWIND_SIGNAL});
	}
	infer_in(rows, compiler, start, end);
}

/* A piece ends where the next starts, so a damaged size cannot spoil its neighbours. */
static void add_all_rows(struct rows *rows, struct compiler *compiler)
{
	const struct unwind_image *image = &compiler->image;
	uint64_t done = image->code_start;

	for (size_t i = 0; i < arrlenu(compiler->pieces); i++) {
		const struct piece *piece = &compiler->pieces[i];
		uint64_t end =
			min_u64(piece->end,
				i + 1 < arrlenu(compiler->pieces) ? piece[1].start : UINT64_MAX);

		if (end <= piece->start || piece->start < image->code_start ||
		    end > image->code_end)
			continue;
		add_gap(rows, compiler, done, piece->start);
		add_rows(rows, compiler, piece, end);
		done = end;
	}
	add_gap(rows, compiler, done, image->code_end);
}

struct unwind_table *unwind_compile(Elf *elf, size_t *bytes)
{
	struct compiler compiler = {0};
	const struct unwind_image *image = &compiler.image;

	unwind_image_open(&compiler.image, elf);
	entries_read_eh_frame(image, add_fde, &compiler);
	void *storage = entries_read_debug_frame(image, add_fde, &compiler);
	struct go_function *go = go_functions(image);
	add_go_functions(&compiler, go);
	add_stubs(&compiler);
	ARRAY_SORT(compiler.pieces, compare_pieces);
	unwind_image_functions(image, add_seed, &compiler);
	ARRAY_SORT(compiler.seeds, compare_seeds);
	choose_search(&compiler);

	struct rows *rows =
		rows_new(image->code_start, (uint32_t)(image->code_end - image->code_start));
	add_all_rows(rows, &compiler);
	arrfree(compiler.pieces);
	arrfree(compiler.seeds);
	arrfree(go);
	free(storage);
	return rows_finish(rows, bytes);
}
