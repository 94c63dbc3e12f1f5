/*
 * A kernel of your own that profiles itself with bareprof's counter back ends, stack walk and wire
 * codec. It has no tasks or run plan. boot/ and arch/x86/ stand in for what yours has.
 */
#include "arch/x86/acpi.h"
#include "arch/x86/apic.h"
#include "arch/x86/cpu.h"
#include "arch/x86/fixup.h"
#include "arch/x86/paging.h"
#include "arch/x86/tsc.h"
#include "common/note.h"
#include "common/wire/wire.h"
#include "drivers/pmc/pmc.h"
#include "drivers/serial/uart.h"
#include "kernel/profile/period.h"
#include "kernel/profile/ring.h"
#include "kernel/profile/unwind.h"

#define FREE_MEMORY     (16 * MIB)
#define MEAN_PERIOD     100000
#define DEBUG_EXIT_PORT 0xf4

extern const char kernel_image_start[], kernel_text_end[];

static struct uart uart;
static struct wire_encoder *encoder;
static struct pmc pmc;
static struct period period;
static struct unwinder unwinder;
static struct ring ring;
static _Alignas(uint64_t) uint8_t ring_bytes[RING_MIN_SIZE + SAMPLE_MAX_SIZE];
static uint32_t event_id;
static struct note_trailer totals;

/* The work to be profiled, split three to one. */
static __attribute__((noinline)) void spin(uint64_t rounds)
{
	for (volatile uint64_t i = 0; i < rounds; i++)
		continue;
}

static __attribute__((noinline)) void heavy(void)
{
	spin(750000);
}

static __attribute__((noinline)) void light(void)
{
	spin(250000);
}

static void take_sample(const struct trap_frame *frame)
{
	struct sample *sample = ring_reserve(&ring);
	struct unwind_result chain = unwind(&unwinder, frame, frame->rip + 1, sample->frames,
					    sample->frames + PMCLOG_MAX_FRAMES);

	*sample = (struct sample){.tsc = rdtsc(),
				  .id = event_id,
				  .depth = (uint16_t)(chain.end - sample->frames),
				  .end = (uint8_t)chain.why,
				  .dither = period.dither};
	sample->frames[0] = frame->rip;
	ring_commit(&ring, sample_size(sample));
}

/* The probe takes NMIs too, before there is an event. */
bool kernel_nmi(struct trap_frame *frame, struct cpu *cpu)
{
	(void)cpu;
	if (pmc_claim(&pmc, frame) == 1 && event_id) {
		totals.taken++;
		if (ring_is_full(&ring))
			totals.lost[LOSS_RING_FULL]++;
		else
			take_sample(frame);
		pmc_arm(&pmc, 0, period_next(&period, 0));
	}
	pmc_release(&pmc);
	return false;
}

static void send_bytes(void *context, const uint8_t *bytes, size_t size)
{
	for (size_t sent = 0; sent < size;)
		sent += uart_send(context, bytes + sent, size - sent);
}

static void send_sample(void *context, struct sample *sample)
{
	wire_put_sample(context, sample);
}

static void send_record(void *context, const struct pmclog_header *record)
{
	wire_put_record(context, record);
}

/* The report looks for the path under its --root. */
static void open_log(const char *event_name)
{
	struct pmclog_initialize start = {pmclog_header(PMCLOG_INITIALIZE, sizeof(start), 0),
					  PMCLOG_VERSION,
					  PMCLOG_CPU_GENERIC,
					  tsc_hz(),
					  0,
					  0,
					  ""};
	struct pmclog_allocate_named event = {
		.header = pmclog_header(PMCLOG_PMCALLOCATEDYN, sizeof(event), 0),
		.id = event_id,
		.period = period.mean};
	static struct pmclog_map_in image = {.pid = PMCLOG_KERNEL_PID,
					     .start = (uint64_t)kernel_image_start,
					     .path = "/own-kernel.elf"};

	for (size_t i = 0; event_name[i]; i++)
		event.name[i] = event_name[i];
	image.header = pmclog_header(PMCLOG_MAP_IN, sizeof(image) + sizeof("/own-kernel.elf"), 0);
	wire_put_record(encoder, &start.header);
	wire_put_record(encoder, &event.header);
	wire_put_record(encoder, &image.header);
}

static void close_log(void)
{
	struct pmclog_header end = pmclog_header(PMCLOG_CLOSELOG, sizeof(end), rdtsc());

	note_write(send_record, encoder, NOTE_TRAILER, rdtsc(), &totals, sizeof(totals));
	wire_put_record(encoder, &end);
	wire_finish(encoder);
}

static const uint8_t *find_code(const struct unwinder *self, uint64_t address)
{
	(void)self;
	return (const uint8_t *)address;
}

/* With no unwind table, the walk follows frame pointers. The window is the one stack. */
static void prepare_walk(void)
{
	static const struct unwind_code code = {.start = (uint64_t)kernel_image_start,
						.end = (uint64_t)kernel_text_end};
	static const struct unwind_map map = {1, &code};

	unwinder.map = &map;
	unwinder.find_code = find_code;
	unwinder.windows[0].start =
		align_down((uint64_t)__builtin_frame_address(0), KERNEL_STACK_SIZE);
	unwinder.windows[0].end = unwinder.windows[0].start + KERNEL_STACK_SIZE;
	unwind_forget(&unwinder);
}

static void profile(void)
{
	static const struct event event = {.source = EVENT_DEFAULT,
					   .flags = EVENT_KERNEL | EVENT_USER | EVENT_SAMPLED};
	struct pmc_slot_info info;
	const char *why;

	if (pmc_add(&pmc, &event, &info, &why) != PMC_ADDED)
		return;
	event_id = pmclog_id(PMCLOG_SYSTEM_SAMPLING, info.class, 0);
	pmc_arm(&pmc, 0, period_start(&period, MEAN_PERIOD, info.min_period, info.max_period, 1));
	ring_start(&ring, ring_bytes, RING_MIN_SIZE);
	prepare_walk();
	open_log(info.name);
	for (unsigned round = 0; round < 20; round++) {
		pmc_start(&pmc);
		heavy();
		light();
		pmc_stop(&pmc);
		ring_drain(&ring, ring.head, send_sample, encoder);
	}
	close_log();
}

/* From here on: what any kernel has already. */

static void *allocate(size_t size)
{
	static uint64_t next = FREE_MEMORY;

	next += align_up(size, PAGE_SIZE);
	return __builtin_memset(to_virtual(next - align_up(size, PAGE_SIZE)), 0, size);
}

static void *allocate_table(void)
{
	return allocate(PAGE_SIZE);
}

void kernel_start(uint32_t magic, uint32_t information)
{
	static struct cpu_entry cpu;

	(void)magic;
	(void)information;
	pmc_clear(&pmc);
	cpu_load_tables(&cpu, allocate(CPU_STACKS * KERNEL_STACK_SIZE));
	paging_start(allocate_table);
	paging_start_cpu();
	acpi_start(NULL);
	tsc_start(0);
	ioapic_start();
	apic_start();
	pmc_probe(&pmc, 0, false);
	if (!uart_find(&uart, 0, 0)) {
		encoder = wire_encoder_start(allocate(wire_encoder_size()),
					     (struct wire_options){0}, send_bytes, &uart);
		profile();
	}
	out8(DEBUG_EXIT_PORT, 0);
	cpu_halt();
}

/* The probe counts on MSR accesses that survive a fault. */
void kernel_trap(struct trap_frame *frame)
{
	frame->rip = fixup_find(frame->rip);
	if (!frame->rip)
		cpu_halt();
}

bool kernel_system_call(struct trap_frame *frame)
{
	(void)frame;
	cpu_halt();
}

void kernel_start_cpu(struct cpu *cpu)
{
	(void)cpu;
	cpu_halt();
}
