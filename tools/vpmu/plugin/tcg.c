/* Finds QEMU's internal functions and fields at start-up, and hooks its CPU operations. */
#include "tools/vpmu/plugin/tcg.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Weak, so that a QEMU without them loads the plugin and can be told what is wrong. */
#define IMPORT extern __attribute__((weak))

struct version_info {
	struct {
		int64_t major, minor, micro;
	} * number;
};

/* QEMU exports these. `cpu` is its CPUState, which contains the x86 state. */
IMPORT struct version_info *qmp_query_version(void *error);
IMPORT void qapi_free_VersionInfo(struct version_info *info);
IMPORT void *qemu_get_cpu(int index);
IMPORT void *object_get_class(void *object);
IMPORT void qemu_register_reset(void (*function)(void *), void *argument);
IMPORT void tcg_x86_init(void);
IMPORT void x86_cpu_do_interrupt(void *cpu);
IMPORT bool x86_cpu_exec_interrupt(void *cpu, int requests);
IMPORT void breakpoint_handler(void *cpu);
IMPORT _Noreturn void raise_exception_err_ra(struct x86_state *state, int vector, int error,
					     uintptr_t host_address);
IMPORT void cpu_x86_cpuid(struct x86_state *state, uint32_t leaf, uint32_t subleaf, uint32_t *eax,
			  uint32_t *ebx, uint32_t *ecx, uint32_t *edx);
IMPORT void cpu_physical_memory_rw(uint64_t address, void *data, uint64_t size, bool write);
/* The switch behind the monitor's "one-insn-per-tb", by its old name and its new one. */
IMPORT int singlestep;
IMPORT bool one_insn_per_tb;

#define VERSION(major, minor) ((major)*100 + (minor))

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
static bool has_restored;

static _Noreturn void unexpected(const char *missing)
{
	fprintf(stderr, "vpmu: cannot find %s in this build of QEMU\n", missing);
	_Exit(1);
}

static bool exports_everything(void)
{
	return qmp_query_version && qapi_free_VersionInfo && qemu_get_cpu && object_get_class &&
	       qemu_register_reset && tcg_x86_init && x86_cpu_do_interrupt &&
	       x86_cpu_exec_interrupt && breakpoint_handler && raise_exception_err_ra &&
	       cpu_x86_cpuid && cpu_physical_memory_rw && (&singlestep || &one_insn_per_tb);
}

static bool has_known_version(void)
{
	struct version_info *info = qmp_query_version(NULL);
	int64_t version = VERSION(info->number->major, info->number->minor);

	qapi_free_VersionInfo(info);
	return version >= VERSION(7, 2) && version <= VERSION(10, 0);
}

bool tcg_is_supported(void)
{
	if (exports_everything() && has_known_version())
		return true;
	fputs("vpmu: needs qemu-system-x86_64 7.2 to 10.0, built with --enable-modules as Debian's "
	      "is\n",
	      stderr);
	return false;
}

static struct x86_state *state_of(void *cpu)
{
	return (struct x86_state *)((char *)cpu + state_offset);
}

static void *cpu_of(struct x86_state *state)
{
	return (char *)state - state_offset;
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

	state_offset = find_value(cpu, rip_and_rflags, sizeof(rip_and_rflags), "the registers") -
		       offsetof(struct x86_state, rip);
	dr6_offset = find_value(cpu, dr6_and_dr7, sizeof(dr6_and_dr7), "the debug registers");
	if (state_of(cpu)->cs.selector != 0xf000 || state_of(cpu)->cs.base != 0xffff0000)
		unexpected("the segment registers");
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

static void on_exception(void *cpu)
{
	int vector = VECTOR_PLUGIN;

	if (!vector_offset) {
		if (!has_restored) /* raising the first exception must have done so */
			unexpected("the operation that restores registers");
		vector_offset = find_value(cpu, &vector, sizeof(vector), "the exception number");
	}
	memcpy(&vector, (char *)cpu + vector_offset, sizeof(vector));
	hooks->exception(vector);
}

static bool on_interrupt(void *cpu, int requests)
{
	(void)cpu;
	return hooks->interrupt(requests);
}

/* The class holds a pointer to the table, whose first entry is known. */
static void **find_operations(void *cpu)
{
	void **class = object_get_class(cpu);
	Dl_info image;

	for (size_t i = 0; i < malloc_usable_size(class) / sizeof(*class); i++)
		if (dladdr(class[i], &image) && *(void **)class[i] == tcg_x86_init)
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
	raise_exception_err_ra(state, vector, 0, (uintptr_t)host_address);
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

	cpu_x86_cpuid(state, leaf, subleaf, &answer.eax, &answer.ebx, &answer.ecx, &answer.edx);
	return answer;
}

uint32_t tcg_read32(uint64_t address)
{
	uint32_t value;

	cpu_physical_memory_rw(address, &value, sizeof(value), false);
	return value;
}

void tcg_write32(uint64_t address, uint32_t value)
{
	cpu_physical_memory_rw(address, &value, sizeof(value), true);
}
