/* Asks the host for files and input, through memory that the two share. */
#include "kernel/link/host.h"

#include "arch/x86/instructions.h"
#include "arch/x86/tsc_sync.h"
#include "drivers/ivshmem/ivshmem.h"
#include "kernel/core/assert.h"
#include "kernel/core/counters.h"
#include "kernel/core/cpu.h"
#include "kernel/core/lock.h"
#include "kernel/link/link.h"
#include "kernel/mm/memory.h"

struct host_call *host_window;

static bool has_real_clock;
static size_t output_used;

/* The window must lie above RAM. RAM has holes only below 4 GiB, so they add at most that much. */
void host_start(const struct plan *plan)
{
	uint64_t address = align_up(memory_total() + 4 * GIB, HOST_WINDOW_SIZE);

	if (!(plan->flags & PLAN_SERVED))
		return;
	if (!ivshmem_open(address))
		panic("the plan's files are on the host, but the machine has no ivshmem device");
	paging_map_memory(address, address + HOST_WINDOW_SIZE);
	host_window = to_virtual(address);
	has_real_clock = !(plan->flags & PLAN_EMULATED);
}

/*
 * The doorbell writes to a pipe that holds one byte. The first byte wakes the host, which takes it
 * out only when the answer is ready. So QEMU blocks in the middle of writing the second.
 */
static void ring(void)
{
	compiler_barrier();
	out8(HOST_DOORBELL, 0);
	out8(HOST_DOORBELL, 0);
	compiler_barrier();
}

/* A real clock goes on during the wait. It can be set back only if no other CPU has read it. */
static void ring_and_rewind(void)
{
	bool were_on = interrupts_save();
	uint64_t start = rdtsc();

	ring();
	tsc_add(start - rdtsc());
	interrupts_restore(were_on);
}

enum host_result host_call(enum host_call_kind kind, uint32_t file)
{
	ASSERT(host_window && kernel_lock_is_held());
	counters_pause();
	host_window->kind = kind;
	host_window->file = file;
	if (has_real_clock && cpu_count() == 1)
		ring_and_rewind();
	else
		ring();
	counters_resume();
	return host_window->result;
}

void *host_output_room(size_t *size)
{
	ASSERT(host_takes_output() && kernel_lock_is_held());
	if (output_used == HOST_OUTPUT_SIZE) {
		host_window->size = output_used;
		host_call(HOST_DRAIN, 0);
		output_used = 0;
	}
	*size = HOST_OUTPUT_SIZE - output_used;
	return host_window->output + output_used;
}

/* The stream tells of the bytes, so they keep their place among the other messages. */
void host_output_send(enum wire_channel channel, size_t size)
{
	struct host_output output = {channel, (uint32_t)size};

	ASSERT(size <= HOST_OUTPUT_SIZE - output_used);
	output_used += size;
	link_send(WIRE_SHARED_OUTPUT, &output, sizeof(output));
}
