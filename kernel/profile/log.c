/* The log's entry points, the worker, and the log's first and last records. */
#include <string.h>

#include "arch/x86/apic.h"
#include "arch/x86/tsc.h"
#include "kernel/core/assert.h"
#include "kernel/core/cpu.h"
#include "kernel/link/link.h"
#include "kernel/link/print.h"
#include "kernel/profile/backlog.h"
#include "kernel/profile/batch.h"
#include "kernel/profile/code.h"
#include "kernel/profile/log.h"
#include "kernel/profile/meter.h"

#define OVERDUE_BYTES (4 * RING_BATCH)
#define CPUID_BRAND   0x80000002
#define BRAND_LEAVES  3

static struct wire_encoder *open_after_samples(void)
{
	FOR_EACH_CPU(cpu)
		batch_flush(cpu);

	struct wire_encoder *encoder = link_open();

	backlog_add_rings(encoder);
	return encoder;
}

/*
 * Asks a spare CPU to drain the ring of `cpu`. The spare one may be slow to answer, or have many
 * rings to serve. If it falls too far behind, `cpu` interrupts itself and does the work.
 */
void log_wake_worker(struct cpu *cpu)
{
	struct meter *meter = meter_of(cpu);
	struct cpu *woken = meter->worker;
	bool is_overdue = ring_used(&meter->ring) >= meter->ring.watermark + OVERDUE_BYTES;

	if (woken == cpu || (woken && !is_overdue))
		return;
	woken = is_overdue ? cpu : link_choose_cpu(cpu);
	meter->worker = woken;
	apic_send(woken->apic_id, VECTOR_WORKER);
}

void log_work(void)
{
	struct wire_encoder *encoder = link_open();

	FOR_EACH_CPU(cpu) {
		struct cpu *worker = this_cpu();

		if (meter_of(cpu)->worker != worker)
			continue;
		backlog_make_room(encoder, cpu);
		atomic_compare_exchange_strong(&meter_of(cpu)->worker, &worker, NULL);
	}
	link_keep_fresh();
	link_close();
}

void log_sample(struct sample *sample)
{
	DEBUG_ASSERT(sample->depth >= 1 && sample_size(sample) <= SAMPLE_MAX_SIZE);
	backlog_add_sample(open_after_samples(), sample);
	link_close();
}

void log_record(struct pmclog_header *header, enum pmclog_type type, size_t length)
{
	ASSERT(length >= sizeof(*header) && length <= PMCLOG_MAX_RECORD);

	struct wire_encoder *encoder = open_after_samples();

	*header = pmclog_header(type, length, rdtsc());
	backlog_add_record(encoder, header);
	link_close();
}

void log_note(enum note_kind kind, const void *payload, size_t size)
{
	ASSERT(size > 0);

	struct wire_encoder *encoder = open_after_samples();

	note_write(backlog_add_record, encoder, kind, rdtsc(), payload, size);
	link_close();
}

static void log_machine(const struct cpu *cpu)
{
	struct cpuid brand[BRAND_LEAVES + 1] = {0};
	const char *name = (const char *)brand;
	char about[512];
	size_t size = 0;

	for (uint32_t i = 0; i < BRAND_LEAVES; i++)
		brand[i] = cpuid(CPUID_BRAND + i, 0);
	while (*name == ' ')
		name++;
	size += format(about + size, 64, "cpu=%s", name) + 1;
	size += format(about + size, 32, "cpus_online=%u", cpu_count()) + 1;
	size += format(about + size, sizeof(about) - size, "pmu=%s", pmc_describe(&cpu->pmc)) + 1;
	log_note(NOTE_ABOUT, about, size);
}

/* Libraries choose their code by these words of CPUID, so counts compare only where they agree. */
static void log_features(void)
{
	struct cpuid basic = cpuid(1, 0), extended = cpuid(0x80000001, 0), none = {0};
	struct cpuid structured = cpuid(0, 0).eax >= 7 ? cpuid(7, 0) : none;
	struct cpuid more = structured.eax >= 1 ? cpuid(7, 1) : none;
	char about[96];
	size_t size = format(about, sizeof(about), "features=%x %x %x %x %x %x %x %x", basic.ecx,
			     basic.edx, structured.ebx, structured.ecx, structured.edx, more.eax,
			     extended.ecx, extended.edx);

	log_note(NOTE_ABOUT, about, size + 1);
}

void log_start(const struct plan *plan)
{
	static bool done;
	const struct cpu *cpu = cpu_at(plan->first_cpu) ? cpu_at(plan->first_cpu) : cpu_at(0);
	struct pmclog_initialize record = {
		.version = PMCLOG_VERSION, .tsc_hz = tsc_hz(), .seconds = plan->wall_clock};
	uint32_t cpu_type;

	if (done)
		return;
	done = true;
	pmc_cpu_id(&cpu->pmc, record.cpu_id, &cpu_type);
	record.cpu_type = cpu_type;
	log_record(&record.header, PMCLOG_INITIALIZE, sizeof(record));
	if (plan->about.size)
		log_note(NOTE_ABOUT, plan_at(plan, plan->about), plan->about.size);
	log_machine(cpu);
	log_features();
}

void log_kernel_image(void)
{
	static bool done;
	struct code kernel = code_of_kernel();

	if (!done)
		code_log(PMCLOG_KERNEL_PID, &kernel);
	done = true;
}

static uint64_t add_totals(struct note_trailer *trailer, const struct totals *totals)
{
	uint64_t lost = 0;

	trailer->taken += totals->taken + totals->fired;
	trailer->deferred += totals->deferred;
	trailer->unclaimed_nmis += totals->unclaimed_nmis;
	for (unsigned cause = 0; cause < LOSS_CAUSES; cause++) {
		trailer->lost[cause] += totals->lost[cause];
		lost += totals->lost[cause];
	}
	return lost;
}

void log_finish(struct note_trailer trailer)
{
	struct pmclog_header record;
	uint64_t lost = 0;

	backlog_finish(link_open());
	FOR_EACH_CPU(cpu)
		lost += add_totals(&trailer, &meter_of(cpu)->totals);
	link_close();
	if (lost)
		log_record(&record, PMCLOG_DROPNOTIFY, sizeof(record));
	log_note(NOTE_TRAILER, &trailer, sizeof(trailer));
	log_record(&record, PMCLOG_CLOSELOG, sizeof(record));
}
