/* Finds QEMU's internal functions and fields at start-up, and hooks its CPU operations. */
#include "tools/vpmu/plugin/tcg.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Weak, so that a QEMU without them loads the plugin and can be told what is wrong. */
#define IMPORT extern __attribute__((weak))

/* QEMU exports these. `cpu` is its CPUState, which contains `env`, its CPUX86State. */
IMPORT void *qemu_get_cpu(int index);
IMPORT void *object_get_class(void *object);
IMPORT void qemu_register_reset(void (*function)(void *), void *argument);
IMPORT void tcg_x86_init(void);
IMPORT void x86_cpu_do_interrupt(void *cpu);
IMPORT bool x86_cpu_exec_interrupt(void *cpu, int requests);
IMPORT void breakpoint_handler(void *cpu);
IMPORT _Noreturn void raise_exception_err_ra(void *env, int vector, int error,
					     uintptr_t host_address);
IMPORT void cpu_x86_cpuid(void *env, uint32_t leaf, uint32_t subleaf, uint32_t *eax, uint32_t *ebx,
			  uint32_t *ecx, uint32_t *edx);
IMPORT uint32_t x86_ldl_phys(void *cpu, uint64_t address);
IMPORT void x86_stl_phys(void *cpu, uint64_t address, uint32_t value);
IMPORT int cpu_memory_rw_debug(void *cpu, uint64_t address, void *bytes, size_t size, bool write);
IMPORT uint64_t cpu_get_tsc(void *env);
IMPORT void *probe_access(void *env, uint64_t address, int size, int is_store, int mmu_index,
			  uintptr_t host_address);
IMPORT uint32_t curr_cflags(void *cpu);
/* The switch behind the monitor's "one-insn-per-tb", by its old name and its new one. */
IMPORT int singlestep;
IMPORT bool one_insn_per_tb;

#define BLOCK_LIMIT_BITS 0x1ff /* of curr_cflags: the most instructions in a block, or 0 */
#define INFO_MMU_INDEX   0xf
#define LVT_AT_RESET     0x10000

/* The CPU class's table of emulator operations, TCGCPUOps, is no longer than this. */
#define OPERATIONS_MAX 32

/* How far before the table's `breakpoint_handler` lie three operations that are not exported. */
#define RESTORE_STATE_BEFORE 3
#define EXEC_ENTER_BEFORE    2
#define EXEC_EXIT_BEFORE     1

static const struct tcg_hooks *hooks;
static void *operations[OPERATIONS_MAX];
static void (*restore_state)(void *cpu, const void *block, const uint64_t *data);
static void (*exec_enter)(void *cpu), (*exec_exit)(void *cpu);
static size_t state_offset, dr6_offset, vector_offset; /* in a CPUState */
static size_t register_count;
static bool has_restored;

static _Noreturn void unexpected(const char *missing)
{
	fprintf(stderr, "vpmu: cannot find %s in this build of QEMU; --machine tcg works without\n",
		missing);
	_Exit(1);
}

static const char *missing_export(void)
{
#define EXPORT(name)        \
	{                   \
#name, name \
	}
	const struct {
		const char *name;
		const void *address;
	} exports[] = {
		EXPORT(qemu_get_cpu),         EXPORT(object_get_class),
		EXPORT(qemu_register_reset),  EXPORT(tcg_x86_init),
		EXPORT(x86_cpu_do_interrupt), EXPORT(x86_cpu_exec_interrupt),
		EXPORT(breakpoint_handler),   EXPORT(raise_exception_err_ra),
		EXPORT(cpu_x86_cpuid),        EXPORT(x86_ldl_phys),
		EXPORT(x86_stl_phys),         EXPORT(curr_cflags),
		EXPORT(cpu_memory_rw_debug),  EXPORT(cpu_get_tsc),
		EXPORT(probe_access),
	};

	for (size_t i = 0; i < COUNT_OF(exports); i++)
		if (!exports[i].address)
			return exports[i].name;
	return &singlestep || &one_insn_per_tb ? NULL : "one_insn_per_tb";
}

bool tcg_is_supported(void)
{
	const char *missing = missing_export();

	if (missing)
		fprintf(stderr,
			"vpmu: this QEMU does not export %s; the plugin needs qemu-system-x86_64 "
			"7.2 or later, built with --enable-modules as Debian's is\n",
			missing);
	return !missing;
}

static struct x86_state *state_of(void *cpu)
{
	return (struct x86_state *)((char *)cpu + state_offset);
}

static void *cpu_of(struct x86_state *state)
{
	return (char *)state - state_offset;
}

uint64_t *x86_registers(struct x86_state *state)
{
	return (uint64_t *)state - register_count;
}

static size_t find_value(void *cpu, const void *value, size_t size, const char *name)
{
	char *found = memmem(cpu, malloc_usable_size(cpu), value, size);

	if (!found)
		unexpected(name);
	return (size_t)(found - (char *)cpu);
}

/* The CPU is at the reset vector, so its registers have the values that the manuals give. */
static void find_registers(void *cpu)
{
	static const uint64_t rip_and_rflags[] = {0xfff0, 0x2}, dr6_and_dr7[] = {0xffff0ff0, 0x400};

	state_offset = find_value(cpu, rip_and_rflags, sizeof(rip_and_rflags), "the registers");
	dr6_offset = find_value(cpu, dr6_and_dr7, sizeof(dr6_and_dr7), "the debug registers");
	if (state_of(cpu)->cs.selector != 0xf000 || state_of(cpu)->cs.base != 0xffff0000)
		unexpected("the segment registers");
}

/* At reset, the only general register that is not 0 is EDX, which holds the CPU's signature. */
static void find_general_registers(struct x86_state *state)
{
	register_count = 16;
	if (!x86_registers(state)[X86_RDX])
		register_count = 32;

	uint64_t signature = x86_registers(state)[X86_RDX];
	if (!signature || signature > UINT32_MAX || signature != tcg_cpuid(state, 1, 0).eax)
		unexpected("the general registers");
}

static void check_single_instructions(void *cpu)
{
	tcg_single_instructions(true);
	if ((curr_cflags(cpu) & BLOCK_LIMIT_BITS) != 1)
		unexpected("the switch for blocks of one instruction");
	tcg_single_instructions(false);
}

static void on_restore_state(void *cpu, const void *block, const uint64_t *data)
{
	restore_state(cpu, block, data);
	if (!vector_offset)
		has_restored = true;
	hooks->block_cut();
}

static void on_exec_enter(void *cpu)
{
	tcg_single_instructions(false);
	hooks->enter(state_of(cpu));
	exec_enter(cpu);
}

static void on_exec_exit(void *cpu)
{
	exec_exit(cpu);
	hooks->leave();
}

/* The first exception is the plugin's own, raised at the reset vector to try the hooks. */
static void check_first_exception(void *cpu)
{
	const int vector = VECTOR_PLUGIN;

	if (!has_restored)
		unexpected("the operation that restores registers");
	vector_offset = find_value(cpu, &vector, sizeof(vector), "the exception number");
	if (tcg_read32(state_of(cpu), APIC_LVTPC) != LVT_AT_RESET)
		unexpected("the local APIC");
}

static void on_exception(void *cpu)
{
	int vector;

	if (!vector_offset)
		check_first_exception(cpu);
	memcpy(&vector, (char *)cpu + vector_offset, sizeof(vector));
	hooks->exception(vector);
}

static bool on_interrupt(void *cpu, int requests)
{
	(void)cpu;
	return hooks->interrupt(requests);
}

/* The table's first function is known. In newer QEMUs, a word of flags comes before it. */
static bool is_operations(void *const *table)
{
	return table[0] == tcg_x86_init || table[1] == tcg_x86_init;
}

/* The class holds a pointer to the table. */
static void **find_operations(void *cpu)
{
	void **class = object_get_class(cpu);
	Dl_info image;

	for (size_t i = 0; i < malloc_usable_size(class) / sizeof(*class); i++)
		if (dladdr(class[i], &image) && is_operations(class[i]))
			return &class[i];
	unexpected("the CPU's operations");
}

static void * override(const void *landmark, size_t before, void *replacement)
{
	size_t slot = before;

	while (slot < OPERATIONS_MAX && operations[slot] != landmark)
		slot++;
	if (slot == OPERATIONS_MAX)
		unexpected("one of the CPU's operations");
	void *original = operations[slot - before];
	operations[slot - before] = replacement;
	return original;
}

void tcg_attach(const struct tcg_hooks *new_hooks)
{
	void *cpu = qemu_get_cpu(0);
	void **class_operations = find_operations(cpu);

	find_registers(cpu);
	find_general_registers(state_of(cpu));
	check_single_instructions(cpu);
	hooks = new_hooks;
	memcpy(operations, *class_operations, sizeof(operations));
	restore_state = override(breakpoint_handler, RESTORE_STATE_BEFORE, on_restore_state);
	exec_enter = override(breakpoint_handler, EXEC_ENTER_BEFORE, on_exec_enter);
	exec_exit = override(breakpoint_handler, EXEC_EXIT_BEFORE, on_exec_exit);
	override(x86_cpu_do_interrupt, 0, on_exception);
	override(x86_cpu_exec_interrupt, 0, on_interrupt);
	*class_operations = operations;
}

struct x86_state *tcg_cpu_state(unsigned cpu_index)
{
	return state_of(qemu_get_cpu((int)cpu_index));
}

void tcg_on_reset(void (*function)(void *unused))
{
	qemu_register_reset(function, NULL);
}

void tcg_deliver_exception(struct x86_state *state)
{
	x86_cpu_do_interrupt(cpu_of(state));
}

bool tcg_check_interrupt(struct x86_state *state, int requests)
{
	return x86_cpu_exec_interrupt(cpu_of(state), requests);
}

void tcg_raise(struct x86_state *state, int vector, void *host_address)
{
	raise_exception_err_ra(x86_registers(state), vector, 0, (uintptr_t)host_address);
}

void tcg_single_instructions(bool on)
{
	if (&one_insn_per_tb)
		one_insn_per_tb = on;
	else
		singlestep = on;
}

uint64_t *tcg_dr6(struct x86_state *state)
{
	return (uint64_t *)((char *)cpu_of(state) + dr6_offset);
}

struct cpuid tcg_cpuid(struct x86_state *state, uint32_t leaf, uint32_t subleaf)
{
	struct cpuid answer;

	cpu_x86_cpuid(x86_registers(state), leaf, subleaf, &answer.eax, &answer.ebx, &answer.ecx,
		      &answer.edx);
	return answer;
}

uint32_t tcg_read32(struct x86_state *state, uint64_t address)
{
	return x86_ldl_phys(cpu_of(state), address);
}

void tcg_write32(struct x86_state *state, uint64_t address, uint32_t value)
{
	x86_stl_phys(cpu_of(state), address, value);
}

bool tcg_access_linear(struct x86_state *state, uint64_t address, void *bytes, size_t size,
		       bool write)
{
	return cpu_memory_rw_debug(cpu_of(state), address, bytes, size, write) == 0;
}

uint64_t tcg_tsc(struct x86_state *state)
{
	return cpu_get_tsc(x86_registers(state));
}

void *tcg_host_address(struct x86_state *state, uint64_t address, size_t size, uint32_t info,
		       bool write)
{
	return probe_access(x86_registers(state), address, (int)size, write,
			    (int)(info & INFO_MMU_INDEX), 0);
}
