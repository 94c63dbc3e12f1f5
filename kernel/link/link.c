/* The link's lock, and the decisions on when the queued stream is sent and by which CPU. */
#include <string.h>

#include "arch/x86/apic.h"
#include "arch/x86/tsc.h"
#include "drivers/screen/screen.h"
#include "kernel/core/cpu.h"
#include "kernel/link/host.h"
#include "kernel/link/link.h"
#include "kernel/link/memory.h"
#include "kernel/link/print.h"
#include "kernel/link/queue.h"
#include "kernel/link/request.h"
#include "kernel/mm/memory.h"
#include "kernel/sched/run.h"

#define MAX_REQUEST_BYTES 4096 /* read at a time, so that a noisy line cannot hold the CPU */
#define BEST_RANK         3

static struct cpu *_Atomic owner, *_Atomic seized_by;

/* Only the CPU in `owner` may touch these. */
static bool interrupts_were_on;
static struct wire_encoder *encoder;
static struct queue queue;
static struct request request;
static bool is_held;        /* nothing is sent until the stream ends */
static bool is_synchronous; /* link_close waits until all is sent */
static bool must_flush; /* the encoder holds text, which should not wait for its frame to fill */
static const struct cpu *sender; /* the CPU whose alarm feeds the transport, if any */

const char *link_start(const struct plan *plan)
{
	const char *problem = queue_start(&queue, plan);

	host_start(plan);

	/* The interrupts that feed the transport would disturb exact counts and the self-test. */
	is_held = plan->flags & PLAN_HOLD || plan->command == PLAN_STAT;
	is_synchronous = !plan_runs_program(plan);
	encoder = wire_encoder_start(boot_alloc(wire_encoder_size()), queue.options, queue_put,
				     &queue);
	return problem;
}

/* The UART's interrupt is edge-triggered, so a request that already waits must be read here. */
void link_listen(void)
{
	if (queue.is_dead)
		return;
	queue.transport->listen();
	link_service();
}

struct wire_encoder *link_open(void)
{
	bool were_on = interrupts_save();

	DEBUG_ASSERT(owner != this_cpu());
	counters_pause();
	for (struct cpu *none = NULL; !atomic_compare_exchange_strong(&owner, &none, this_cpu());
	     none = NULL)
		spin_pause();
	if (unlikely(seized_by) && seized_by != this_cpu()) {
		owner = NULL;
		cpu_halt();
	}
	interrupts_were_on = were_on;
	return encoder;
}

/* Work disturbs the program least on a CPU that has no thread, and that shares no core with one. */
static unsigned rank_as_spare(const struct cpu *cpu, const struct cpu *busy)
{
	bool shares_core =
		cpu->is_second_thread || (cpu->topology.core == busy->topology.core &&
					  cpu->topology.package == busy->topology.package);

	if (cpu->task)
		return 0;
	if (cpu->task_count)
		return 1;
	return shares_core ? 2 : BEST_RANK;
}

/* Among equals, prefer the highest-numbered CPU, because threads are placed there last. */
struct cpu *link_choose_cpu(struct cpu *self)
{
	struct cpu *chosen = self;
	unsigned best = 0;

	for (unsigned i = cpu_count(); self->task && best < BEST_RANK && i--;) {
		unsigned rank = rank_as_spare(cpu_at(i), self);

		if (rank > best) {
			best = rank;
			chosen = cpu_at(i);
		}
	}
	return chosen;
}

static void pump(void)
{
	uint64_t wait_ns = queue_pump(&queue);

	sender = wait_ns ? link_choose_cpu(this_cpu()) : NULL;
	if (sender == this_cpu())
		alarm_set(ALARM_LINK, tsc_deadline(wait_ns));
	else if (sender)
		apic_send(sender->apic_id, VECTOR_UART);
}

/* Feeding the transport takes alarms and IPIs, so bytes stay queued until all CPUs have started. */
void link_close(void)
{
	bool were_on = interrupts_were_on;

	DEBUG_ASSERT(owner == this_cpu());
	if (must_flush && queue.head == queue.tail) {
		must_flush = false;
		wire_flush(encoder);
	}
	if (is_synchronous)
		queue_drain(&queue, 0);
	if (queue.head != queue.tail && !sender && !is_held && cpu_interrupts_started())
		pump();
	owner = NULL;
	counters_resume();
	interrupts_restore(were_on);
}

bool link_seize(void)
{
	seized_by = this_cpu();
	for (uint64_t deadline = tsc_deadline(NS_PER_SECOND);
	     owner && owner != this_cpu() && rdtsc() < deadline;)
		spin_pause();
	return encoder && !owner;
}

void link_keep_fresh(void)
{
	static uint64_t due;

	DEBUG_ASSERT(owner == this_cpu());
	if (rdtsc() < due)
		return;
	must_flush = true;
	due = tsc_deadline(queue.bytes ? NS_PER_SECOND : NS_PER_SECOND / 10);
}

unsigned link_pressure(void)
{
	uint64_t room = queue.size - (queue.head - queue.tail);

	DEBUG_ASSERT(owner == this_cpu());
	if (likely(room >= queue.size / 2) || queue.is_dead)
		return memory_transport_pressure();
	return (unsigned)max_u64(
		memory_transport_pressure(),
		(unsigned)(__builtin_clzll(room | 1) - __builtin_clzll(queue.size)));
}

static void read_requests(void)
{
	uint8_t byte;

	for (unsigned i = 0; i < MAX_REQUEST_BYTES && !queue.is_dead && transports_receive(&byte);
	     i++)
		if (request_read(&request, byte) == REQUEST_STOP)
			run_request_end(RUN_STOPPED);
}

void link_service(void)
{
	link_open();
	read_requests();
	if (sender == this_cpu())
		sender = NULL;
	link_close();
}

void link_send(enum wire_channel channel, const void *data, size_t size)
{
	link_open();
	if (channel == WIRE_STDOUT || channel == WIRE_STDERR || channel == WIRE_NOTICE)
		screen_write(data, size);
	if (channel == WIRE_NOTICE)
		screen_write("\n", 1);
	if (channel == WIRE_NOTICE || !this_cpu()->task)
		screen_paint();
	if (encoder) {
		wire_put_message(encoder, channel, data, size);
		must_flush |= channel != WIRE_FILE && channel != WIRE_FILE_DATA &&
			      channel != WIRE_FILE_HOLE;
	}
	link_close();
}

static void drain_with_progress(const char *doing)
{
	while (!queue.is_dead && queue.head != queue.tail) {
		char text[64];
		uint64_t left = queue.head - queue.tail;

		format(text, sizeof(text), "\r%s: %lu KiB to go ", doing, left / KIB);
		screen_print(text);
		queue_drain(&queue, left - min_u64(left, PROGRESS_STEP));
	}
	for (uint64_t deadline = tsc_deadline(NS_PER_SECOND);
	     !queue.is_dead && !queue.transport->is_drained() && rdtsc() < deadline;)
		spin_pause();
}

/* The link stays locked, so that no other CPU can add to a stream that has ended. */
void link_finish(void)
{
	wire_finish(link_open());
	drain_with_progress("Sending");
	screen_print(queue.is_dead ? "\rNo serial port took the results.   \n"
				   : "\rAll sent.                    \n");
}

bool link_repeat(void)
{
	ASSERT(owner == this_cpu());
	if (queue.is_dead || !queue.bytes || queue.head > queue.size)
		return false;
	queue.tail = 0;
	drain_with_progress("Repeating for a late listener");
	return true;
}

void link_send_raw(const char *text)
{
	screen_print(text);
	if (!encoder)
		return;
	queue_put(&queue, (const uint8_t *)text, strlen(text));
	queue_drain(&queue, 0);
}
