/* The files of /proc and /sys that describe the machine. */
#include "arch/x86/fpu.h"
#include "arch/x86/tsc.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/files/generated.h"
#include "kernel/linux/files/topology.h"
#include "kernel/linux/memory/vm.h"

#define LEAF_EXTENDED 0x80000000U
#define LEAF_BRAND    0x80000002U
#define XCR0_AVX      BIT(2)
#define XCR0_AVX512   BIT(7)
#define XCR0_AMX      BIT(FPU_TILE_DATA)

enum word {
	BASIC_EDX,
	BASIC_ECX,
	STRUCTURED_EBX,
	STRUCTURED_ECX,
	STRUCTURED_EDX,
	EXTENDED_EDX,
	EXTENDED_ECX,
	WORDS
};

/* The features that programs choose code by, under Linux's names. */
static const struct {
	const char *name;
	enum word word;
	uint8_t bit;
	uint32_t state; /* `state` is the XCR0 bit that the feature needs */
} features[] = {
	{"fpu", BASIC_EDX, 0, 0},
	{"tsc", BASIC_EDX, 4, 0},
	{"cx8", BASIC_EDX, 8, 0},
	{"cmov", BASIC_EDX, 15, 0},
	{"clflush", BASIC_EDX, 19, 0},
	{"mmx", BASIC_EDX, 23, 0},
	{"fxsr", BASIC_EDX, 24, 0},
	{"sse", BASIC_EDX, 25, 0},
	{"sse2", BASIC_EDX, 26, 0},
	{"syscall", EXTENDED_EDX, 11, 0},
	{"rdtscp", EXTENDED_EDX, 27, 0},
	{"lm", EXTENDED_EDX, 29, 0},
	{"pni", BASIC_ECX, 0, 0},
	{"pclmulqdq", BASIC_ECX, 1, 0},
	{"ssse3", BASIC_ECX, 9, 0},
	{"fma", BASIC_ECX, 12, XCR0_AVX},
	{"cx16", BASIC_ECX, 13, 0},
	{"sse4_1", BASIC_ECX, 19, 0},
	{"sse4_2", BASIC_ECX, 20, 0},
	{"movbe", BASIC_ECX, 22, 0},
	{"popcnt", BASIC_ECX, 23, 0},
	{"aes", BASIC_ECX, 25, 0},
	{"xsave", BASIC_ECX, 26, 0},
	{"avx", BASIC_ECX, 28, XCR0_AVX},
	{"f16c", BASIC_ECX, 29, XCR0_AVX},
	{"rdrand", BASIC_ECX, 30, 0},
	{"hypervisor", BASIC_ECX, 31, 0},
	{"lahf_lm", EXTENDED_ECX, 0, 0},
	{"abm", EXTENDED_ECX, 5, 0},
	{"bmi1", STRUCTURED_EBX, 3, 0},
	{"avx2", STRUCTURED_EBX, 5, XCR0_AVX},
	{"bmi2", STRUCTURED_EBX, 8, 0},
	{"erms", STRUCTURED_EBX, 9, 0},
	{"avx512f", STRUCTURED_EBX, 16, XCR0_AVX512},
	{"avx512dq", STRUCTURED_EBX, 17, XCR0_AVX512},
	{"adx", STRUCTURED_EBX, 19, 0},
	{"avx512cd", STRUCTURED_EBX, 28, XCR0_AVX512},
	{"sha_ni", STRUCTURED_EBX, 29, 0},
	{"avx512bw", STRUCTURED_EBX, 30, XCR0_AVX512},
	{"avx512vl", STRUCTURED_EBX, 31, XCR0_AVX512},
	{"avx512vbmi", STRUCTURED_ECX, 1, XCR0_AVX512},
	{"gfni", STRUCTURED_ECX, 8, 0},
	{"vaes", STRUCTURED_ECX, 9, XCR0_AVX},
	{"avx512_vnni", STRUCTURED_ECX, 11, XCR0_AVX512},
	{"amx_bf16", STRUCTURED_EDX, 22, XCR0_AMX},
	{"amx_tile", STRUCTURED_EDX, 24, XCR0_AMX},
	{"amx_int8", STRUCTURED_EDX, 25, XCR0_AMX},
};

static void append_features(struct node *into)
{
	struct cpuid basic = cpuid(1, 0), extended = cpuid(LEAF_EXTENDED + 1, 0);
	struct cpuid structured = cpuid(0, 0).eax >= 7 ? cpuid(7, 0) : (struct cpuid){0};
	uint32_t words[WORDS] = {basic.edx,      basic.ecx,    structured.ebx, structured.ecx,
				 structured.edx, extended.edx, extended.ecx};

	APPEND(into, "flags\t\t:");
	for (size_t i = 0; i < COUNT_OF(features); i++)
		if (words[features[i].word] & BIT(features[i].bit) &&
		    !(features[i].state & ~fpu_features()))
			APPEND(into, " %s", features[i].name);
}

static void append_model(struct node *into)
{
	struct cpuid maker = cpuid(0, 0), brand[4] = {0};
	uint32_t vendor[4] = {maker.ebx, maker.edx, maker.ecx};
	uint32_t signature = cpuid(1, 0).eax, family = signature >> 8 & 0xf;

	for (uint32_t i = 0; i < 3 && cpuid(LEAF_EXTENDED, 0).eax >= LEAF_BRAND + i; i++)
		brand[i] = cpuid(LEAF_BRAND + i, 0);
	APPEND(into,
	       "vendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\nmodel name\t: %s\nstepping\t: "
	       "%u\n",
	       (const char *)vendor, family + (family == 0xf ? signature >> 20 & 0xff : 0),
	       (signature >> 4 & 0xf) | (signature >> 12 & 0xf0), (const char *)brand,
	       signature & 0xf);
}

static void generate_cpuinfo(struct node *into)
{
	uint64_t khz = tsc_hz() / 1000;

	for (unsigned i = 0; i < cpu_count(); i++) {
		APPEND(into, "processor\t: %u\n", i);
		append_model(into);
		APPEND(into, "cpu MHz\t\t: %lu.%03lu\n", khz / 1000, khz % 1000);
		topology_append_cpuinfo(into, cpu_at(i));
		append_features(into);
		APPEND(into, "\n\n");
	}
}

static void generate_meminfo(struct node *into)
{
	APPEND(into, "MemTotal:       %8lu kB\nMemFree:        %8lu kB\nMemAvailable:   %8lu kB\n",
	       memory_total() / KIB, memory_free() / KIB, memory_free() / KIB);
	APPEND(into,
	       "Buffers: 0 kB\nCached: 0 kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\nHugepagesize: %lu "
	       "kB\n",
	       HUGE_PAGE_SIZE / KIB);
}

static void generate_uptime(struct node *into)
{
	uint64_t ticks = clock_monotonic() / NS_PER_CLOCK_TICK;

	APPEND(into, "%lu.%02lu 0.00\n", ticks / CLOCK_TICKS_PER_SECOND,
	       ticks % CLOCK_TICKS_PER_SECOND);
}

/* Appends the total busy and idle time of `count` CPUs, starting at `first`. */
static void append_times(struct node *into, unsigned first, unsigned count)
{
	uint64_t busy = 0, all = count * clock_monotonic();

	for (unsigned i = first; i < first + count; i++)
		busy += tsc_to_ns(task_busy_ticks(cpu_at(i)));
	APPEND(into, " %lu 0 0 %lu 0 0 0 0 0 0\n", busy / NS_PER_CLOCK_TICK,
	       (all - min_u64(busy, all)) / NS_PER_CLOCK_TICK);
}

static void generate_times(struct node *into)
{
	APPEND(into, "cpu ");
	append_times(into, 0, cpu_count());
	for (unsigned i = 0; i < cpu_count(); i++) {
		APPEND(into, "cpu%u", i);
		append_times(into, i, 1);
	}
	APPEND(into, "btime %lu\n", clock_wall_at_start() / NS_PER_SECOND);
}

static void generate_load(struct node *into)
{
	APPEND(into, "0.00 0.00 0.00 1/%u %u\n", thread_count(), current_task()->tid);
}

static void generate_cpu_list(struct node *into)
{
	if (cpu_count() > 1)
		APPEND(into, "0-");
	APPEND(into, "%u\n", cpu_count() - 1);
}

static void generate_huge_policy(struct node *into)
{
	APPEND(into, "%s never\n",
	       anonymous_area_flags() & AREA_HUGE ? "[always] madvise" : "always [madvise]");
}

static void generate_huge_size(struct node *into)
{
	APPEND(into, "%lu\n", HUGE_PAGE_SIZE);
}

static const struct generator generators[] = {
	{"/proc/cpuinfo", .generate = generate_cpuinfo},
	{"/proc/meminfo", .generate = generate_meminfo},
	{"/proc/uptime", .generate = generate_uptime},
	{"/proc/stat", .generate = generate_times},
	{"/proc/loadavg", .generate = generate_load},
	{"/proc/sys/kernel/osrelease", .text = LINUX_RELEASE "\n"},
	{"/proc/sys/kernel/pid_max", .text = "4194304\n"},
	{"/proc/sys/fs/pipe-max-size", .text = "1048576\n"},
	{"/proc/sys/net/core/somaxconn", .text = "4096\n"},
	{"/sys/devices/system/cpu/online", .generate = generate_cpu_list},
	{"/sys/devices/system/cpu/possible", .generate = generate_cpu_list},
	{"/sys/devices/system/cpu/present", .generate = generate_cpu_list},
	{"/sys/kernel/mm/transparent_hugepage/enabled", .generate = generate_huge_policy},
	{"/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", .generate = generate_huge_size},
};

void machine_start(void)
{
	root_make_folder("/sys")->generated = true;
	for (size_t i = 0; i < COUNT_OF(generators); i++) {
		struct node *node = node_create(S_IFREG | READABLE);

		generator_attach(&generators[i], node);
		root_add(generators[i].path, node);
	}
	topology_files_start();
}
