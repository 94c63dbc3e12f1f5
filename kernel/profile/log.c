/* Drains the CPUs' ring buffers into the link, and writes the log's first and last records. */
#include <string.h>

#include "arch/x86/tsc.h"
#include "kernel/core/assert.h"
#include "kernel/core/cpu.h"
#include "kernel/link/link.h"
#include "kernel/link/print.h"
#include "kernel/profile/code.h"
#include "kernel/profile/log.h"
#include "kernel/profile/meter.h"

#define MAX_HALVINGS 24
#define CPUID_BRAND  0x80000002
#define BRAND_LEAVES 3

/* Where samples go between link_open and link_close, which lock and unlock the link. */
struct sample_sink {
	struct wire_encoder *encoder;
	struct meter *meter;
	unsigned halvings; /* one sample in 2^halvings is kept */
};

static void put_record(void *encoder, const struct pmclog_header *record)
{
	wire_put_record(encoder, record);
}

/* When the link's queue is filling, fewer samples are kept, and each of them weighs more. */
static void put_sample(void *context, struct sample *sample)
{
	const struct sample_sink *sink = context;
	struct sampler *sampler = &sink->meter->samplers[(uint8_t)sample->id];
	uint64_t period = sample->period << sink->halvings;

	if (unlikely(sink->halvings) && ++sampler->thinning % BIT(sink->halvings)) {
		sink->meter->totals.lost[LOSS_THINNED]++;
		return;
	}
	if (unlikely(period != sampler->logged_period)) {
		struct note_period note = {sample->id, sample->flags >> PMCLOG_CHAIN_CPU_SHIFT,
					   period};

		sampler->logged_period = period;
		note_write(put_record, sink->encoder, NOTE_PERIOD, sample->tsc, &note,
			   sizeof(note));
	}
	if (unlikely(sink->halvings))
		sample->dither = 0; /* it no longer predicts the time between samples */
	wire_put_sample(sink->encoder, sample);
}

static struct sample_sink sink_for(struct wire_encoder *encoder, struct cpu *cpu)
{
	return (struct sample_sink){encoder, meter_of(cpu),
				    (unsigned)min_u64(link_pressure(), MAX_HALVINGS)};
}

static void drain(struct wire_encoder *encoder, struct cpu *cpu)
{
	struct sample_sink sink = sink_for(encoder, cpu);

	ring_drain(&meter_of(cpu)->ring, put_sample, &sink);
}

static struct wire_encoder *open_after_samples(void)
{
	struct wire_encoder *encoder = link_open();

	FOR_EACH_CPU(cpu)
		if (ring_used(&meter_of(cpu)->ring))
			drain(encoder, cpu);
	return encoder;
}

void log_work(void)
{
	struct cpu *cpu = this_cpu();

	drain(link_open(), cpu);
	meter_of(cpu)->worker_is_woken = false;
	link_keep_fresh();
	link_close();
}

void log_sample(struct sample *sample)
{
	DEBUG_ASSERT(sample->depth >= 1 && sample_size(sample) <= SAMPLE_MAX_SIZE);

	struct sample_sink sink =
		sink_for(open_after_samples(), cpu_at(sample->flags >> PMCLOG_CHAIN_CPU_SHIFT));

	put_sample(&sink, sample);
	link_close();
}

void log_record(struct pmclog_header *header, enum pmclog_type type, size_t length)
{
	ASSERT(length >= sizeof(*header) && length <= PMCLOG_MAX_RECORD);

	struct wire_encoder *encoder = open_after_samples();

	*header = pmclog_header(type, length, rdtsc());
	wire_put_record(encoder, header);
	link_close();
}

void log_note(enum note_kind kind, const void *payload, size_t size)
{
	ASSERT(size > 0);

	struct wire_encoder *encoder = open_after_samples();

	note_write(put_record, encoder, kind, rdtsc(), payload, size);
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
		.version = PMCLOG_VERSION, .tsc_hz = tsc_hz(), .seconds = plan->recorded_at};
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

	open_after_samples();
	FOR_EACH_CPU(cpu)
		lost += add_totals(&trailer, &meter_of(cpu)->totals);
	link_close();
	if (lost)
		log_record(&record, PMCLOG_DROPNOTIFY, sizeof(record));
	log_note(NOTE_TRAILER, &trailer, sizeof(trailer));
	log_record(&record, PMCLOG_CLOSELOG, sizeof(record));
}
