/* FreeBSD's layouts, written out word by word, and logs that are cut or damaged. */
#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/auxv.h>

#include "tests/unit/log_builder.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* A record with the header of 12 bytes, taken 5 s and 7 ns after the epoch. */
#define SHORT(type, path, ...) \
	log_short(type, path, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

static void log_short(uint32_t type, const char *path, const uint32_t *words, size_t size)
{
	char padded[64] = "";
	size_t path_size = path ? align_up(strlen(path) + 1, 4) : 0;
	uint32_t header[] = {0xee000000 | type << 16 | (uint32_t)(12 + size + path_size), 5, 7};

	snprintf(padded, sizeof(padded), "%s", path ?: "");
	log_bytes(header, sizeof(header));
	log_bytes(words, size);
	log_bytes(padded, path_size);
}

static void expect_line(const char *format, const char *part)
{
	const char *text = log_report(format, (struct profile_options){0});

	if (!strstr(text, part))
		fail_msg("expected \"%s\" in:\n%s", part, text);
}

TEST(the_records_of_2005)
{
	log_start_empty();
	SHORT(2, NULL, 0x01010002, 1);
	SHORT(5, NULL, 0x20201, 0x1000, 0);
	SHORT(9, "/absent/old/program", 42);
	SHORT(3, "/absent/libc.so", 1, 0x1000, 8, 0x9000, 8, 42);
	SHORT(4, NULL, 42, 0x1234, 8, 0x20201);
	SHORT(4, NULL, 42, 0x400100, 0, 0x20201, 1);
	SHORT(3, "", 2, 0x1000, 8, 0x9000, 8, 42);
	SHORT(4, NULL, 42, 0x1234, 8, 0x20201);
	expect_line("folded", "0x800001234 1\nlibc.so+0x234 1\nprogram+0x400100 1\n");
	expect_line("top", "3 of tsc\n");
	expect_line("raw", "callchain   tsc=5000000007 id=0x20201 pid=42 tid=0 cpu=0 mode=u "
			   "depth=1 0x800001234\n");
}

TEST(the_records_of_freebsd_7_to_11)
{
	log_start_empty();
	SHORT(2, NULL, 0x03010000, 1);
	SHORT(5, NULL, 9, 0x10000, 0);
	SHORT(6, "/a", 9, 42);
	SHORT(9, "/absent/program", 42, 0x600100, 8, 9);
	SHORT(8, NULL, 9, 500, 1, 42);
	SHORT(11, NULL, 42, 43);
	SHORT(14, "/absent/lib", 43, 0x7000, 8);
	SHORT(16, NULL, 43, 9, 3 << 16 | 1, 0x7010, 8, 0x400001, 0);
	SHORT(15, NULL, 43, 0x7000, 8, 0x8000, 8);
	SHORT(10, NULL, 9, 600, 0, 42);
	SHORT(12, NULL, 42);
	expect_line("folded", "program+0x400000;lib+0x10 1\n");
	expect_line("raw", " id=0x9 pid=42 path=\"/a\"\n");
	expect_line("raw", " pid=42 loader_base=0x800600100 bias=0x0 path=\"/absent/program\"\n");
	expect_line("raw", " id=0x9 pid=42 tid=0 count=4294967796\n");
	expect_line("raw", " id=0x9 pid=43 tid=0 cpu=3 mode=u depth=2 0x800007010 0x400001\n");
	expect_line("raw", " pid=43 start=0x800007000 end=0x800008000\n");
	expect_line("raw", " id=0x9 pid=42 count=600\n");
}

TEST(freebsd_12_execs_and_its_kernel_s_event_names)
{
	struct pmclog_initialize first = {.version = 0x09030000};
	struct pmclog_allocate_named named = {.id = LOG_ID,
					      .name = "\0\0\1\0\0\0\0\0PAGE_FAULT.ALL"};
	struct pmclog_exec exec = {.pid = 42};

	log_start_empty();
	log_record(PMCLOG_INITIALIZE, &first, sizeof(first), NULL);
	log_record(PMCLOG_PMCALLOCATEDYN, &named, offsetof(typeof(named), period), NULL);
	log_record(PMCLOG_PROCEXEC, &exec, offsetof(typeof(exec), bias), "/absent/program");
	LOG_SAMPLE(42, 0x400000);
	expect_line("top", "1 of PAGE_FAULT.ALL, one in 65,536");
	expect_line("folded", "program+0x400000 1\n");
}

TEST(the_wrapper_and_multipart_samples)
{
	struct pmclog_initialize first = {.version = 0x0a030000};
	struct {
		struct pmclog_header header;
		uint32_t pid, tid, id, flags;
		uint64_t words[5];
	} sample = {.flags = PMCLOG_CHAIN_MULTIPART,
		    .words = {0x000102040102, 99, BIT(63) | 0x10, BIT(63) | 0x20, 0x30}};

	log_start_empty();
	log_bytes("LCMP\0\0\1\0"
		  "\3\0\4\0\0\0\0\0abcd"
		  "\0\0\0\0\0\0\0\0",
		  28);
	log_record(PMCLOG_INITIALIZE, &first, sizeof(first), NULL);
	log_record(PMCLOG_CALLCHAIN, &sample, sizeof(sample), NULL);
	expect_line("folded", "0x30 1\n");
	expect_line("branches", "100.00%  0x10  0x20\n");
}

TEST(a_foreign_log_takes_no_names_from_this_host_s_files)
{
	struct pmclog_map_in map = {.pid = LOG_PID, .start = 0x10000000};

	log_start();
	log_record(PMCLOG_MAP_IN, &map, sizeof(map), "/proc/self/exe");
	LOG_SAMPLE(LOG_PID, 0x10008000);
	expect_line("folded", "exe+0x8000 1\n");
	assert_non_null(strstr(log_messages(), "may not be the file that was profiled"));
}

static uint64_t first_code_address(Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			return align_down(segment.p_vaddr, segment.p_align);
	return 0;
}

/* This program and its loader stand in for FreeBSD's, at the addresses that they have now. */
TEST(an_exec_also_maps_the_loader)
{
	Elf *loader = binary_open("/lib64/ld-linux-x86-64.so.2");
	uint64_t base = getauxval(AT_BASE),
		 function = (uintptr_t)dlsym(RTLD_NEXT, "_dl_allocate_tls");
	struct pmclog_exec exec = {.pid = LOG_PID,
				   .loader_base = base + first_code_address(loader)};
	struct pmclog_initialize old = {.version = 0x09030000};

	log_start();
	log_record(PMCLOG_PROCEXEC, &exec, sizeof(exec), "/proc/self/exe");
	LOG_SAMPLE(LOG_PID, function);
	assert_string_equal(log_report("folded", (struct profile_options){.root = "/"}),
			    "_dl_allocate_tls 1\n");

	exec.loader_base = base + elf64_getehdr(loader)->e_entry;
	log_start_empty();
	log_record(PMCLOG_INITIALIZE, &old, sizeof(old), NULL);
	log_record(PMCLOG_PROCEXEC, &exec, offsetof(typeof(exec), bias), "/proc/self/exe");
	LOG_SAMPLE(LOG_PID, function);
	assert_string_equal(log_report("folded", (struct profile_options){.root = "/"}),
			    "_dl_allocate_tls 1\n");
	binary_close(loader);
}

TEST(a_cut_keeps_every_whole_sample)
{
	const size_t sample_size = sizeof(struct pmclog_callchain) + 2 * sizeof(uint64_t);

	log_start();
	size_t start = log_size();
	for (int i = 0; i < 6000; i++)
		LOG_SAMPLE(LOG_PID, 1, 2);
	for (size_t size = start; size <= log_size(); size += size < start + 100 ? 1 : 2731) {
		struct profile *profile = log_load(size);

		assert_int_equal(profile->events->total.samples, (size - start) / sample_size);
		assert_int_equal(!strstr(log_messages(), "cut short"),
				 (size - start) % sample_size == 0);
		profile_free(profile);
	}
}

/* Records of every type and note kind, well framed and full of small or random words. */
static void log_nonsense(uint64_t *seed)
{
	uint32_t words[64];
	size_t size = 112 + random_next(seed) % 36 * 4;
	uint8_t type = (uint8_t)(PMCLOG_DROPNOTIFY + random_next(seed) % 22);

	if (type == PMCLOG_INITIALIZE) /* it would start a second profile, which is refused */
		return;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = (uint32_t)random_next(seed) >> (random_next(seed) % 3 ? 30 : 0);
	words[size / 4 - 1] = 0;
	log_set_time(random_next(seed) >> random_next(seed) % 64);
	if (random_next(seed) % 3)
		log_record(random_next(seed) % 3 ? type : PMCLOG_CALLCHAIN, words, size, NULL);
	else
		log_note(type, words, 1 + random_next(seed) % size);
}

TEST(nonsense_harms_no_format)
{
	for (uint64_t round = 1; round <= 60; round++) {
		uint64_t seed = round * 0x9e3779b97f4a7c15;

		log_start();
		LOG_SAMPLE(LOG_PID, 0x1000);
		for (int i = 0; i < 100; i++)
			log_nonsense(&seed);
		for (const struct format *format = formats; format->name; format++)
			if (log_suits(format))
				assert_true(*log_report(format->name, (struct profile_options){0}));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_records_of_2005),
		cmocka_unit_test(the_records_of_freebsd_7_to_11),
		cmocka_unit_test(freebsd_12_execs_and_its_kernel_s_event_names),
		cmocka_unit_test(the_wrapper_and_multipart_samples),
		cmocka_unit_test(a_foreign_log_takes_no_names_from_this_host_s_files),
		cmocka_unit_test(an_exec_also_maps_the_loader),
		cmocka_unit_test(a_cut_keeps_every_whole_sample),
		cmocka_unit_test(nonsense_harms_no_format),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
