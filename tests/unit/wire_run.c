#include "tests/unit/wire_run.h"

static void take_wire(void *context, const uint8_t *bytes, size_t size)
{
	append(&((struct wire_run *)context)->wire, bytes, size);
}

static void expect_record(void *context, const struct pmclog_header *record)
{
	struct wire_run *run = context;
	struct sent sent = describe(&run->settings, record);

	sent.offset = arrlenu(run->log);
	arrput(run->sent, sent);
	append(&run->log, record, record->length);
	apply(&run->settings, record);
}

void wire_run_put(void *context, const struct pmclog_header *record)
{
	expect_record(context, record);
	wire_put_record(((struct wire_run *)context)->encoder, record);
}

static void put_sample(struct wire_run *run, const struct sample *sample)
{
	uint64_t room[PMCLOG_MAX_RECORD / 8];
	struct note_sample *note = (void *)room;
	struct pmclog_callchain *chain = (void *)room;
	const struct sample_part *part = sample_find_part(sample, PART_BRANCHES);
	const struct sample_part *access = sample_find_part(sample, PART_ACCESS);
	size_t branches = sample_part_size(part);

	if (access)
		note_write(expect_record, run, NOTE_ACCESS, sample->tsc, access->payload,
			   sizeof(struct access));
	*note = (struct note_sample){.end = sample->end,
				     .branch_count = branches / sizeof(struct branch)};
	if (part)
		memcpy(note->branches, part->payload, branches);
	if (sample->end || branches)
		note_write(expect_record, run, NOTE_SAMPLE, sample->tsc, note, 4 + branches);
	*chain = (struct pmclog_callchain){
		pmclog_header(PMCLOG_CALLCHAIN, 32 + 8 * sample->depth, sample->tsc), sample->pid,
		sample->tid, sample->id, sample->flags};
	memcpy(chain->frames, sample->frames, 8 * sample->depth);
	expect_record(run, &chain->header);
	wire_put_sample(run->encoder, sample);
	run->samples++;
}

static uint64_t any_bits(uint64_t *random)
{
	uint64_t shift = below(random, 64);

	return random_next(random) >> shift;
}

static struct branch make_branch(uint64_t *random, size_t i, bool wild)
{
	if (wild && below(random, 4) == 0)
		return (struct branch){.cycles = (uint16_t)below(random, 3)};
	if (wild)
		return (struct branch){any_bits(random), any_bits(random),
				       (uint16_t)any_bits(random), (uint16_t)any_bits(random), 0};
	return (struct branch){.from = 0x402000 + i % 3 + below(random, 10) / 9,
			       .to = 0x403000 + i % 3,
			       .cycles = (uint16_t)(5 + below(random, 20) / 19),
			       .flags = below(random, 50) ? BRANCH_PREDICTED : BRANCH_MISPREDICTED};
}

static void add_access(struct sample *sample, uint64_t *random)
{
	struct sample_part *part = sample_next_part(sample);

	part->payload[0] = any_bits(random);
	part->payload[1] = any_bits(random);
	sample_add_part(sample, part, PART_ACCESS, sizeof(struct access));
}

/* Mostly from a small program; when `wild`, with any value in any field. */
static void make_sample(struct wire_run *run, bool wild)
{
	uint64_t room[SAMPLE_MAX_SIZE / 8], *random = &run->random, path = below(random, 40);
	struct sample *sample = (void *)room;

	run->tsc += wild ? 1 + any_bits(random) % BIT(44) : 1000 + below(random, 50);
	*sample = (struct sample){.tsc = run->tsc,
				  .pid = run->pids[run->samples / 50 % PROCESSES],
				  .tid = wild ? (uint32_t)any_bits(random) : 7,
				  .id = wild ? (uint32_t)any_bits(random) : 0xfff20700,
				  .flags = (uint32_t)(run->samples / 20 % CPUS << 16 | 1),
				  .depth = (uint16_t)(1 + path % 5)};
	size_t branches = path < 3 ? 32 >> 2 * path : 0;
	uint32_t *dither = &run->dithers[sample->flags >> PMCLOG_CHAIN_CPU_SHIFT];

	sample->dither = *dither = wild ? (uint32_t)any_bits(random) : dither_next(*dither);
	if (wild) {
		sample->flags ^= below(random, 4);
		sample->depth = below(random, 2) ? PMCLOG_MAX_FRAMES : 1 + below(random, 20);
		sample->end = (uint8_t)below(random, CHAIN_ENDS);
		branches = below(random, SAMPLE_MAX_BRANCHES + 1);
	}
	for (size_t i = 0; i < sample->depth; i++)
		sample->frames[i] = wild ? any_bits(random) : 0x401000 + (path >> i) * 16;
	struct sample_part *part = sample_next_part(sample);

	for (size_t i = 0; i < branches; i++)
		((struct branch *)part->payload)[i] = make_branch(random, i, wild);
	if (branches)
		sample_add_part(sample, part, PART_BRANCHES, branches * sizeof(struct branch));
	if (run->has_accesses && below(random, 2))
		add_access(sample, random);
	put_sample(run, sample);
}

static void make_process(struct wire_run *run, size_t slot)
{
	struct pmclog_value end = {pmclog_header(PMCLOG_SYSEXIT, sizeof(end), ++run->tsc),
				   run->pids[slot], 0};

	if (below(&run->random, 2)) {
		wire_run_put(run, &end.header);
		run->pids[slot] += PROCESSES;
	}
	uint64_t room[8] = {0};
	struct pmclog_map_in *map = (void *)room;

	*map = (struct pmclog_map_in){pmclog_header(PMCLOG_MAP_IN, sizeof(*map) + 1, ++run->tsc),
				      run->pids[slot], 0, random_next(&run->random)};
	wire_run_put(run, &map->header);
}

static void make_event(struct wire_run *run, uint64_t choice)
{
	struct note_period period = {1, (uint32_t)below(&run->random, CPUS), run->tsc};
	uint64_t bytes[1200];
	size_t size = 1 + below(&run->random, choice % 16 == 2 ? sizeof(bytes) : 40);

	for (size_t i = 0; i <= size / 8 && i < COUNT_OF(bytes); i++)
		bytes[i] = any_bits(&run->random);
	if (choice == 0) {
		make_process(run, below(&run->random, PROCESSES));
	} else if (choice == 1) {
		note_write(wire_run_put, run, NOTE_PERIOD, ++run->tsc, &period, sizeof(period));
	} else if (choice == 2) {
		note_write(wire_run_put, run, NOTE_TRACE, ++run->tsc, bytes, size);
	} else {
		append(&run->output, bytes, size);
		wire_put_message(run->encoder, WIRE_STDOUT, bytes, size);
		wire_flush(run->encoder);
	}
}

void wire_run_start(struct wire_run *run, struct wire_options options, uint64_t seed)
{
	*run = (struct wire_run){.random = 0x9e3779b97f4a7c15 + seed, .pids = {3, 4, 5}};
	run->encoder = wire_encoder_start(calloc(1, wire_encoder_size()), options, take_wire, run);
}

void wire_run_finish(struct wire_run *run, size_t steps, size_t rarity, size_t tameness)
{
	for (size_t step = 0; step < steps; step++) {
		if (below(&run->random, rarity) == 0)
			make_event(run, below(&run->random, rarity == 1 ? 200 : 20));
		else
			make_sample(run, below(&run->random, tameness) == 0);
	}
	wire_finish(run->encoder);
	free(run->encoder);
}

struct wire_run wire_run_make(struct wire_options options, size_t steps, size_t rarity,
			      size_t tameness)
{
	struct wire_run run;

	wire_run_start(&run, options, steps);
	wire_run_finish(&run, steps, rarity, tameness);
	return run;
}

void wire_run_free(struct wire_run *run)
{
	arrfree(run->sent);
	arrfree(run->log);
	arrfree(run->output);
	arrfree(run->wire);
}
