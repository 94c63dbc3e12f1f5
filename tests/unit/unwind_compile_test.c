/* Unwind tables of this machine's own binaries, against libdw's answers and after damage. */
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <ucontext.h>

#include "tools/unwind/compile.h"
#include "tools/unwind/image.h"

#include <cmocka.h>

#define LIBC   "/lib/x86_64-linux-gnu/libc.so.6"
#define LOADER "/lib64/ld-linux-x86-64.so.2"

struct binary {
	char *bytes;
	size_t size, table_size;
	Elf *elf;
	struct unwind_table *table;
};

static void check_sound(const struct unwind_table *table, size_t bytes)
{
	const struct unwind_row *rows = unwind_rows(table);

	assert_ptr_equal((const char *)table + bytes, rows + table->row_count);
	assert_int_equal(table->rules[0].kind, UNWIND_UNKNOWN);
	assert_int_equal(rows[0].start, 0);
	assert_int_equal(rows[table->row_count - 1].start, table->size);
	for (uint32_t i = 0; i < table->row_count; i++)
		assert_true(rows[i].rule < table->rule_count &&
			    (!i || rows[i - 1].start < rows[i].start));
	for (uint32_t i = 0; i < table->rule_count; i++) {
		const struct unwind_rule *rule = &table->rules[i];

		assert_true(rule->kind <= UNWIND_UNSUPPORTED && rule->base < UNWIND_REGISTERS);
		assert_true(rule->return_in < UNWIND_REGISTERS ||
			    rule->return_in == UNWIND_RETURN_ON_STACK);
		assert_true(rule->rbp <= UNWIND_LOST && rule->rbx <= UNWIND_LOST);
	}
	for (uint32_t offset = 0; offset < table->size; offset += UNWIND_BLOCK) {
		const struct unwind_row *row = &rows[unwind_blocks(table)[offset / UNWIND_BLOCK]];

		assert_true(row[0].start <= offset && offset < row[1].start);
	}
}

static void compile(struct binary *binary)
{
	binary->elf = elf_memory(binary->bytes, binary->size);
	binary->table = unwind_compile(binary->elf, &binary->table_size);
	check_sound(binary->table, binary->table_size);
}

static struct binary load(const char *path)
{
	FILE *file = fopen(path, "rb");
	struct stat status;

	assert_non_null(file);
	assert_int_equal(fstat(fileno(file), &status), 0);
	struct binary binary = {.size = (size_t)status.st_size,
				.bytes = malloc((size_t)status.st_size)};
	assert_int_equal(fread(binary.bytes, 1, binary.size, file), binary.size);
	fclose(file);
	compile(&binary);
	return binary;
}

static struct binary copy_of(const struct binary *binary)
{
	return (struct binary){.size = binary->size,
			       .bytes = memcpy(malloc(binary->size), binary->bytes, binary->size)};
}

static void unload(struct binary *binary)
{
	free(binary->table);
	elf_end(binary->elf);
	free(binary->bytes);
}

/* Compiles a small C program with the given command, and loads the result. */
static struct binary build(const char *compiler)
{
	char folder[] = "/tmp/unwind-XXXXXX", command[512];

	assert_non_null(mkdtemp(folder));
	snprintf(command, sizeof(command),
		 "(seq -f 'int f%%g() {}' 40; echo 'int puts(); int main(int n) { char v[n], a[64] "
		 "__attribute__((aligned(64)));"
		 " return puts(v) + puts(a); }') | %s -w -O2 -xc - -o %s/a",
		 compiler, folder);
	assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c): the text is ours */
	snprintf(command, sizeof(command), "%s/a", folder);
	struct binary binary = load(command);
	remove(command);
	remove(folder);
	return binary;
}

static GElf_Shdr section(const struct binary *binary, const char *name)
{
	struct unwind_image image;
	GElf_Shdr header;

	unwind_image_open(&image, binary->elf);
	assert_false(unwind_image_section(&image, name, &header).bad);
	return header;
}

static void check_saved(Dwarf_Frame *frame, int number, const struct unwind_rule *rule, int ours)
{
	Dwarf_Op space[3], *ops;
	size_t count;

	assert_int_equal(dwarf_frame_register(frame, number, space, &ops, &count), 0);
	if (!count)
		assert_true(ours == UNWIND_UNCHANGED || rule->return_in != UNWIND_RETURN_ON_STACK);
	if (count != 2 || ops[1].atom != DW_OP_plus_uconst || (int64_t)ops[1].number >= 0)
		return;
	bool popped = rule->base == UNWIND_RSP && -(int64_t)ops[1].number > rule->offset;
	if (!popped || ours != UNWIND_UNCHANGED)
		assert_int_equal(ours, ops[1].number);
}

/* Returns whether the rule is an ordinary one, and so could be compared. */
static bool check_frame(Dwarf_Frame *frame, const struct unwind_rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	assert_int_not_equal(rule->kind, UNWIND_UNKNOWN);
	if (dwarf_frame_cfa(frame, &ops, &count) || rule->return_in != UNWIND_RETURN_ON_STACK)
		return false;
	if (ops[0].atom == DW_OP_bregx) {
		assert_int_equal(rule->kind, UNWIND_REGISTER);
		assert_int_equal(rule->base, ops[0].number);
		assert_int_equal(rule->offset, ops[0].number2);
	} else if (count <= 3) {
		assert_int_equal(rule->kind, count == 1 ? UNWIND_REGISTER : UNWIND_INDIRECT);
		assert_int_equal(rule->base, ops[0].atom - DW_OP_breg0);
		assert_int_equal(rule->offset, ops[0].number);
		assert_int_equal(rule->addend, count == 3 ? ops[2].number : 0);
	}
	check_saved(frame, UNWIND_RBP, rule, rule->rbp);
	check_saved(frame, UNWIND_RBX, rule, rule->rbx);
	return true;
}

/* Checks both ends of each of libdw's rows, and that at least `percent` were ordinary. */
static void check_against(Dwarf_CFI *cfi, const struct unwind_table *table, unsigned percent)
{
	size_t rows = 0, compared = 0;

	for (uint64_t address = table->base, end; address < table->base + table->size;
	     address = end) {
		Dwarf_Frame *frame;

		end = address + 1;
		if (dwarf_cfi_addrframe(cfi, address, &frame))
			continue;
		dwarf_frame_info(frame, NULL, &end, NULL);
		end = max_u64(end, address + 1);
		rows++;
		compared += check_frame(frame, unwind_rule_at(table, address)) &&
			    check_frame(frame, unwind_rule_at(table, end - 1));
		free(frame);
	}
	assert_in_range(100 * compared, max_u64(rows * percent, 1), rows * 100);
}

static void check_eh_frame(struct binary binary)
{
	Dwarf_CFI *cfi = dwarf_getcfi_elf(binary.elf);

	check_against(cfi, binary.table, 99);
	dwarf_cfi_end(cfi);
	unload(&binary);
}

static void agrees_with_libdw(void **state)
{
	check_eh_frame(load(LIBC));
	check_eh_frame(load(LOADER));
	check_eh_frame(load("/usr/lib/x86_64-linux-gnu/libcrypto.so.3"));
	check_eh_frame(build("gcc -static"));
}

static size_t count_kind(const struct unwind_table *table, enum unwind_kind kind)
{
	size_t count = 0;

	for (uint32_t i = 0; i < table->row_count; i++)
		count += table->rules[unwind_rows(table)[i].rule].kind == kind;
	return count;
}

static void reads_compressed_debug_frame(void **state)
{
	struct binary binary = build("gcc -g -fno-asynchronous-unwind-tables -gz -static-pie");
	struct binary copy = copy_of(&binary);
	Elf *elf = elf_memory(copy.bytes, copy.size);
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	assert_true(section(&binary, ".debug_frame").sh_flags & SHF_COMPRESSED);
	check_against(dwarf_getcfi(dwarf), binary.table, 100);
	dwarf_end(dwarf);
	elf_end(elf);
	unload(&copy);
	unload(&binary);
}

static int32_t depth_at(const struct binary *binary, uint64_t address)
{
	const struct unwind_rule *rule = unwind_rule_at(binary->table, address);

	assert_true(rule->kind == UNWIND_REGISTER && rule->base == UNWIND_RSP);
	return rule->offset;
}

static void covers_plt_and_init(void **state)
{
	static const char *const lazy[] = {
		"gcc -fcf-protection=none",
		"gcc -fcf-protection=none -Wl,--no-ld-generated-unwind-info"};

	for (size_t i = 0; i < COUNT_OF(lazy); i++) {
		struct binary binary = build(lazy[i]);
		uint64_t plt = section(&binary, ".plt").sh_addr;

		assert_int_equal(depth_at(&binary, plt), 16);
		assert_int_equal(depth_at(&binary, plt + 6), 24);
		assert_int_equal(depth_at(&binary, plt + 16), 8);
		assert_int_equal(depth_at(&binary, plt + 16 + 6), 8);
		assert_int_equal(depth_at(&binary, plt + 16 + 11), 16);
		assert_int_equal(count_kind(binary.table, UNWIND_INDIRECT) > 0, true);
		unload(&binary);
	}
	struct binary binary = build("gcc -static");
	GElf_Shdr plt = section(&binary, ".plt"), init = section(&binary, ".init");

	assert_int_equal(depth_at(&binary, plt.sh_addr + plt.sh_size - 8), 8);
	assert_int_equal(depth_at(&binary, init.sh_addr + init.sh_size - 2), 16);
	assert_int_equal(depth_at(&binary, init.sh_addr + init.sh_size - 1), 8);
	unload(&binary);
}

static const struct unwind_rule *libc_rule(const struct binary *libc, const void *address)
{
	Dl_info place;

	assert_true(dladdr(address, &place));
	return unwind_rule_at(libc->table, (uintptr_t)address - (uintptr_t)place.dli_fbase);
}

static void knows_trampolines(void **state)
{
	struct binary libc = load(LIBC);
	void *handle = dlopen(LIBC, RTLD_NOW);
	int (*set_action)(int, const struct sigaction *, struct sigaction *) =
		dlsym(handle, "sigaction");
	struct sigaction action = {.sa_handler = SIG_IGN};
	char stack[4096];
	ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof(stack)}};

	set_action(SIGUSR1, &action, NULL);
	set_action(SIGUSR1, NULL, &action);
	assert_int_equal(libc_rule(&libc, (char *)action.sa_restorer - 1)->kind, UNWIND_SIGNAL);
	makecontext(&context, abort, 0);
	char *bottom = *(char **)context.uc_mcontext.gregs[REG_RSP];
	assert_int_equal(libc_rule(&libc, bottom - 1)->kind, UNWIND_OUTERMOST);
	assert_int_equal(libc_rule(&libc, (char *)dlsym(handle, "vfork") + 6)->return_in,
			 UNWIND_RDI);
	dlclose(handle);
	unload(&libc);
}

static void start_code_is_outermost(void **state)
{
	struct binary binaries[] = {load(LOADER), build("musl-gcc -static")};

	for (size_t i = 0; i < COUNT_OF(binaries); i++) {
		uint64_t entry = ((Elf64_Ehdr *)binaries[i].bytes)->e_entry;

		assert_int_equal(unwind_rule_at(binaries[i].table, entry)->kind, UNWIND_OUTERMOST);
		assert_int_equal(unwind_rule_at(binaries[i].table, entry + 20)->kind,
				 UNWIND_OUTERMOST);
		assert_in_range(count_kind(binaries[i].table, UNWIND_OUTERMOST), 1, 2);
		unload(&binaries[i]);
	}
}

struct score {
	size_t rows, right, wrong;
};

static struct score score_guesses(const struct unwind_table *told, const struct unwind_table *bare)
{
	struct score score = {0};

	for (uint32_t i = 0; i < told->row_count; i++) {
		uint64_t address = told->base + unwind_rows(told)[i].start;
		const struct unwind_rule *truth = unwind_rule_at(told, address);
		const struct unwind_rule *guess = unwind_rule_at(bare, address);

		if (truth->kind != UNWIND_REGISTER || (guess->kind && guess->base != truth->base))
			continue;
		bool right = guess->kind == truth->kind && guess->offset == truth->offset;
		score.rows++;
		score.right += right;
		score.wrong += !right && guess->kind != UNWIND_UNKNOWN;
	}
	return score;
}

/* With the frame information out of reach, what is inferred must still be what it says. */
static void infers_what_the_compiler_says(void **state)
{
	struct binary told = build("gcc -static"), bare = copy_of(&told);
	GElf_Shdr frames = section(&told, ".eh_frame");

	memset(bare.bytes + frames.sh_offset, 0, frames.sh_size);
	compile(&bare);
	struct score score = score_guesses(told.table, bare.table);
	assert_in_range(score.right, score.rows * 95 / 100, score.rows);
	assert_int_equal(score.wrong, 0);
	unload(&bare);
	unload(&told);
}

/* Three of four FDEs get the length 0. Calls that never return hide where functions end. */
static void finds_functions_without_names(void **state)
{
	struct binary told = build("gcc -static -s"), bare = copy_of(&told);
	GElf_Shdr frames = section(&told, ".eh_frame");
	uint32_t *entry = (uint32_t *)(bare.bytes + frames.sh_offset);

	for (size_t i = 0; entry[0]; entry += 1 + entry[0] / sizeof(*entry), i++)
		if (entry[1] && i / 10 % 4)
			entry[3] = 0;
	compile(&bare);
	struct score score = score_guesses(told.table, bare.table);
	assert_in_range(score.right, score.rows * 60 / 100, score.rows);
	assert_in_range(score.wrong, 0, score.rows / 200);
	unload(&bare);
	unload(&told);
}

static size_t rows_that_differ(const struct unwind_table *a, const struct unwind_table *b)
{
	size_t count = 0;

	for (uint32_t i = 0; i < a->row_count; i++) {
		uint64_t address = a->base + unwind_rows(a)[i].start;

		count += memcmp(unwind_rule_at(a, address), unwind_rule_at(b, address),
				sizeof(struct unwind_rule)) != 0;
	}
	return count;
}

static void needs_no_section_headers(void **state)
{
	struct binary whole = load(LOADER), bare = copy_of(&whole);
	Elf64_Ehdr *header = (Elf64_Ehdr *)bare.bytes;

	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	compile(&bare);
	assert_in_range(rows_that_differ(whole.table, bare.table), 0, 30); /* those inferred */
	unload(&bare);
	unload(&whole);
}

/* A changed byte in an FDE, its length too, costs one function's rows, or two if it moves it. */
static void damage_stays_local(void **state)
{
	struct binary clean = load(LOADER);
	GElf_Shdr frames = section(&clean, ".eh_frame");
	size_t skipped = 256, spoiled = 0; /* the CIEs, which many functions share */
	uint64_t random = 1;

	for (int round = 0; round < 600; round++) {
		struct binary damaged = copy_of(&clean);
		size_t at = skipped + random_next(&random) % (frames.sh_size - skipped);

		damaged.bytes[frames.sh_offset + at] = (char)random_next(&random);
		compile(&damaged);
		size_t differing = rows_that_differ(clean.table, damaged.table);
		assert_in_range(differing, 0, clean.table->row_count / 20);
		spoiled += differing;
		unload(&damaged);
	}
	assert_true(spoiled > 0);
	unload(&clean);
}

static void any_file_gives_a_sound_table(void **state)
{
	struct binary clean = build("gcc -g -gz -fno-asynchronous-unwind-tables");
	uint64_t random = 2;

	for (int round = 0; round < 3000; round++) {
		struct binary damaged = copy_of(&clean);

		for (int i = 0; i < 60; i++)
			damaged.bytes[random_next(&random) % clean.size] =
				(char)random_next(&random);
		if (round % 10 == 0)
			damaged.size = random_next(&random) % clean.size;
		compile(&damaged);
		unload(&damaged);
	}
	unload(&clean);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_libdw),
		cmocka_unit_test(reads_compressed_debug_frame),
		cmocka_unit_test(covers_plt_and_init),
		cmocka_unit_test(knows_trampolines),
		cmocka_unit_test(start_code_is_outermost),
		cmocka_unit_test(infers_what_the_compiler_says),
		cmocka_unit_test(finds_functions_without_names),
		cmocka_unit_test(needs_no_section_headers),
		cmocka_unit_test(damage_stays_local),
		cmocka_unit_test(any_file_gives_a_sound_table),
	};

	elf_version(EV_CURRENT);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
