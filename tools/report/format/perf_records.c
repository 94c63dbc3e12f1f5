/*
 * The records of a perf.data file. The kernel is shown as a library of every process: perf then
 * reads its symbols from the file, where for a kernel it would consult the Linux that it runs on.
 */
#include <string.h>
#include <sys/mman.h>

#include "tools/report/format/perf_data.h"
#include "tools/report/format/perf_memory.h"

#define PERF_RECORD_FINISHED_ROUND 68 /* lets perf sort and free what it has read */
#define ROUND_SAMPLES              4096
#define PERF_MAX_BUILD_ID          20
#define PERF_MAX_NAME              4096

/* This ends every record other than a sample. */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, unused;
	uint64_t id;
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	union {
		struct {
			uint8_t build_id_size, unused[3], build_id[PERF_MAX_BUILD_ID];
		};
		struct {
			uint64_t device, inode;
		};
	};
	uint32_t protection, flags;
};

struct name_record {
	struct perf_event_header header;
	uint32_t pid, tid;
};

struct sample_record {
	struct perf_event_header header;
	uint64_t id, address;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t words[3 + 2 + PMCLOG_MAX_FRAMES + 1 + 3 * SAMPLE_MAX_BRANCHES + 2];
};

/* What has been written about a thread. A process uses the entry of its first thread. */
struct told {
	const char *name;
	uint64_t serial;
};

struct record_writer {
	const struct report *report;
	struct intern keys, data_keys;
	uint32_t data_count;
	struct told *told;
	bool emulated; /* so nothing is known of predictions and cycles */
	uint64_t fields, time, samples;
};

/* Writes `size` bytes that start with a header, then the text, then the sample_id. */
static void put_record(struct record_writer *writer, const struct origin *origin,
		       struct perf_event_header *header, size_t size, const char *text)
{
	struct sample_id id = {origin->pid, origin->tid, writer->time,
			       origin->cpu, 0,           perf_event_id(origin->event)};
	size_t length = strnlen(text, PERF_MAX_NAME - 1), padding = 8 - length % 8;
	FILE *out = writer->report->out;

	header->size = (uint16_t)(size + length + padding + sizeof(id));
	fwrite(header, size, 1, out);
	fwrite(text, 1, length, out);
	fwrite(&(uint64_t){0}, 1, padding, out);
	fwrite(&id, sizeof(id), 1, out);
}

static uint64_t file_offset(Elf *elf, uint64_t start, uint64_t end)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_vaddr < end &&
		    segment.p_vaddr + segment.p_memsz > start)
			return segment.p_offset + start - segment.p_vaddr;
	return 0;
}

/* Gives the build ID, so that perf refuses a file that has changed since the run. */
static void put_mapping(struct record_writer *writer, const struct origin *origin,
			const struct mapping *mapping)
{
	struct image *image = writer->report->profile->images[mapping->image];
	Elf *elf = image_elf(image);
	struct mmap_record record = {
		.header = {PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0},
		.pid = origin->pid,
		.tid = origin->pid,
		.start = mapping->start,
		.size = mapping->end - mapping->start,
		.offset = elf ? file_offset(elf, mapping->start - mapping->bias,
					    mapping->end - mapping->bias)
			      : 0,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};

	if (!elf || binary_has_build_id(elf)) {
		struct build_id id = elf ? binary_build_id(elf) : image->id;

		record.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		record.build_id_size =
			(uint8_t)min_u64(id.size ?: PERF_MAX_BUILD_ID, PERF_MAX_BUILD_ID);
		memcpy(record.build_id, id.bytes, record.build_id_size);
		record.build_id[0] |= !id.size; /* all zeros would mean none */
	}
	put_record(writer, origin, &record.header, sizeof(record),
		   intern_safe(image->found ?: image->path));
}

static struct told *find_told(struct record_writer *writer, uint32_t pid, uint32_t tid)
{
	uint32_t key[] = {pid, tid}, index = intern(&writer->keys, key, sizeof(key));

	if (index == arrlenu(writer->told))
		arrput(writer->told, (struct told){0});
	return &writer->told[index];
}

static void tell_name(struct record_writer *writer, const struct origin *origin, uint32_t tid,
		      const char *name)
{
	struct name_record record = {{PERF_RECORD_COMM, 0, 0}, origin->pid, tid};
	struct told *told = find_told(writer, origin->pid, tid);

	if (told->name == name || (told->name && tid != origin->tid))
		return;
	told->name = name;
	put_record(writer, origin, &record.header, sizeof(record), name);
}

static void tell_mappings(struct record_writer *writer, const struct origin *origin)
{
	struct profile *profile = writer->report->profile;
	struct logged_process kernel = *profile_process(profile, PMCLOG_KERNEL_PID);
	struct logged_process process = *profile_process(profile, origin->pid);
	struct told *told = find_told(writer, origin->pid, origin->pid);
	uint64_t serial = max_u64(kernel.serial, process.serial);

	if (told->serial == serial)
		return;
	told->serial = serial;
	ARRAY_FOREACH(mapping, process.mappings)
		put_mapping(writer, origin, mapping);
	ARRAY_FOREACH(mapping, kernel.mappings)
		put_mapping(writer, origin, mapping);
}

/* Each mapping of data is written just before its first sample. */
static void tell_data(struct record_writer *writer, const struct origin *origin, uint64_t address)
{
	struct perf_data_mapping data;

	if (!perf_data_mapping(writer->report->profile, origin->pid, address, &data))
		return;
	uint64_t key[] = {origin->pid, data.start, data.serial};
	struct mmap_record record = {
		.header = {PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA,
			   0},
		.pid = origin->pid,
		.tid = origin->pid,
		.start = data.start,
		.size = data.end - data.start,
		.offset = data.offset,
		.inode = data.inode,
		.protection = PROT_READ | PROT_WRITE,
		.flags = data.inode ? MAP_SHARED : MAP_PRIVATE,
	};

	if (intern(&writer->data_keys, key, sizeof(key)) < writer->data_count)
		return;
	writer->data_count++;
	put_record(writer, origin, &record.header, sizeof(record), intern_safe(data.name));
}

/* From bit 0, perf's flags are: mispredicted, predicted, two transaction bits, and cycles. */
static uint64_t branch_flags(const struct branch *branch)
{
	return (branch->flags & (BRANCH_MISPREDICTED | BRANCH_PREDICTED)) | (uint64_t)branch->cycles
										    << 4;
}

static void put_sample(struct record_writer *writer, const struct visit *visit)
{
	const struct origin *origin = visit->origin;
	struct sample_record record;
	uint64_t *word = record.words;

	if (writer->fields & PERF_SAMPLE_ADDR)
		*word++ = visit->access ? visit->access->address : 0;
	*word++ = origin->cpu;
	*word++ = visit->period;
	if (writer->fields & PERF_SAMPLE_CALLCHAIN) {
		*word++ = visit->stack->depth + 1U;
		*word++ = (uint64_t)PERF_CONTEXT_USER;
		word = mempcpy(word, visit->addresses, visit->stack->depth * sizeof(*word));
	}
	if (writer->fields & PERF_SAMPLE_BRANCH_STACK)
		*word++ = visit->branch_count;
	for (size_t i = 0; i < visit->branch_count; i++) {
		*word++ = visit->branches[i].from;
		*word++ = visit->branches[i].to;
		*word++ = writer->emulated ? 0 : branch_flags(&visit->branches[i]);
	}
	if (writer->fields & PERF_SAMPLE_DATA_SRC) {
		*word++ = visit->access ? visit->access->latency : 0;
		*word++ = perf_data_source(visit->access);
	}
	record.header = (struct perf_event_header){PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
						   (uint16_t)((char *)word - (char *)&record)};
	record.id = perf_event_id(origin->event);
	record.address = visit->addresses[0];
	record.pid = origin->pid;
	record.tid = origin->tid;
	record.time = writer->time;
	fwrite_unlocked(&record, record.header.size, 1, writer->report->out);
}

static void visit_sample(void *context, const struct visit *visit)
{
	static const struct perf_event_header round = {PERF_RECORD_FINISHED_ROUND, 0,
						       sizeof(round)};
	const struct origin *origin = visit->origin;
	struct record_writer *writer = context;

	if (!report_shows(writer->report, origin->event))
		return;
	/* perf sorts by time, so times must rise to keep each sample after its mappings. */
	writer->time = max_u64(writer->time + 1, visit->nanoseconds);
	tell_name(writer, origin, origin->pid,
		  origin->tid == origin->pid ? origin->thread_name : origin->process_name);
	tell_name(writer, origin, origin->tid, origin->thread_name);
	tell_mappings(writer, origin);
	if (visit->access)
		tell_data(writer, origin, visit->access->address);
	put_sample(writer, visit);
	if (++writer->samples % ROUND_SAMPLES == 0)
		fwrite(&round, sizeof(round), 1, writer->report->out);
}

uint64_t perf_sample_fields(const struct profile *profile)
{
	uint64_t fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			  PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;

	ARRAY_FOREACH(event, profile->events)
		fields |= event->has_callers ? PERF_SAMPLE_CALLCHAIN : 0;
	if (profile->run.has_accesses)
		fields |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
	return fields | (profile->run.has_branches ? PERF_SAMPLE_BRANCH_STACK : 0);
}

void put_perf_records(const struct report *report)
{
	struct record_writer writer = {.report = report,
				       .fields = perf_sample_fields(report->profile),
				       .emulated = profile_is_emulated(report->profile)};

	profile_replay(report->profile, visit_sample, &writer);
	intern_free(&writer.keys);
	intern_free(&writer.data_keys);
	arrfree(writer.told);
}
