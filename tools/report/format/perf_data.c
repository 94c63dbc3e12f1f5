/* Linux's perf.data: a header, the events, the records, and sections that describe them. */
#include "tools/report/format/perf_data.h"

#include <string.h>

#include "tools/report/format/summary.h"

#define MAGIC        "PERFILE2"
#define STRING_ALIGN 64

/* The bits of the optional sections, which follow the records in this order. */
enum feature {
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_NODES = 14,
	FEATURE_BRANCH_STACK = 15,
};

struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, event_size;
	struct section events, records, unused;
	uint64_t features[4];
};

static uint64_t position(FILE *out)
{
	return (uint64_t)ftello(out);
}

static void put_u32(FILE *out, size_t value)
{
	fwrite(&(uint32_t){(uint32_t)value}, sizeof(uint32_t), 1, out);
}

static void put_id(FILE *out, uint32_t event)
{
	fwrite(&(uint64_t){perf_event_id(event)}, sizeof(uint64_t), 1, out);
}

static void put_string(FILE *out, const char *text)
{
	static const char zeros[STRING_ALIGN];
	size_t length = strlen(text), size = align_up(length + 1, STRING_ALIGN);

	put_u32(out, size);
	fwrite(text, 1, length, out);
	fwrite(zeros, 1, size - length, out);
}

/* Writes only the fields that every perf since 2012 knows. Only its name identifies an event. */
static uint32_t cpu_count(const struct profile *profile)
{
	uint32_t count = 1;

	ARRAY_FOREACH(origin, profile->origins)
		count = (uint32_t)max_u64(count, origin->cpu + 1);
	return count;
}

/* Those that are present, and those that are online. */
static void put_cpu_counts(const struct report *report)
{
	put_u32(report->out, cpu_count(report->profile));
	put_u32(report->out, cpu_count(report->profile));
}

/* perf c2c needs a list of nodes. This one has node 0, of unknown size, with every CPU. */
static void put_nodes(const struct report *report)
{
	put_u32(report->out, 1);
	put_u32(report->out, 0);
	fwrite((uint64_t[2]){0}, sizeof(uint64_t), 2, report->out);
	put_string(report->out, intern_format("0-%u", cpu_count(report->profile) - 1));
}

static void put_attributes(const struct report *report, uint32_t index)
{
	const struct tally *total = &report->profile->events[index].total;
	bool branches = report->profile->run.has_branches;
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_RAW,
		.size = PERF_ATTR_SIZE_VER3,
		.config = index,
		.sample_period = max_u64(total->weight / max_u64(total->samples, 1), 1),
		.sample_type = perf_sample_fields(report->profile),
		.branch_sample_type = branches ? PERF_SAMPLE_BRANCH_ANY : 0,
		.exclude_kernel = 1, /* or perf looks for Linux's symbols */
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = report->profile->run.has_accesses,
		.comm = 1,
		.sample_id_all = 1,
	};

	fwrite(&attributes, attributes.size, 1, report->out);
}

static struct section put_events(const struct report *report, const uint32_t *events)
{
	struct section ids = {position(report->out), sizeof(uint64_t)};

	ARRAY_FOREACH(event, events)
		put_id(report->out, *event);
	uint64_t start = position(report->out);
	ARRAY_FOREACH(event, events) {
		put_attributes(report, *event);
		fwrite(&ids, sizeof(ids), 1, report->out);
		ids.offset += ids.size;
	}
	return (struct section){start, position(report->out) - start};
}

static void put_event_names(const struct report *report, const uint32_t *events)
{
	put_u32(report->out, arrlenu(events));
	put_u32(report->out, PERF_ATTR_SIZE_VER3);
	ARRAY_FOREACH(event, events) {
		put_attributes(report, *event);
		put_u32(report->out, 1);
		put_string(report->out, report->profile->events[*event].name);
		put_id(report->out, *event);
	}
}

static void put_at(FILE *out, uint64_t offset, const void *bytes, size_t size)
{
	fseeko(out, (off_t)offset, SEEK_SET);
	fwrite(bytes, size, 1, out);
}

static void put_features(const struct report *report, const uint32_t *events, uint64_t features)
{
	struct section sections[6] = {0}, *section = sections;
	size_t table_size = (size_t)__builtin_popcountll(features) * sizeof(*section);
	uint64_t table = position(report->out);

	fwrite(sections, table_size, 1, report->out);
	FOR_EACH_BIT(feature, features) {
		section->offset = position(report->out);
		if (feature == FEATURE_ARCH)
			put_string(report->out, "x86_64");
		else if (feature == FEATURE_CPU_DESCRIPTION)
			put_string(report->out, summary_machine(report->profile));
		else if (feature == FEATURE_EVENT_NAMES)
			put_event_names(report, events);
		else if (feature == FEATURE_CPU_COUNT)
			put_cpu_counts(report);
		else if (feature == FEATURE_NODES)
			put_nodes(report);
		section->size = position(report->out) - section->offset;
		section++;
	}
	put_at(report->out, table, sections, table_size);
}

void write_perf_data(const struct report *report)
{
	struct file_header header = {
		.magic = MAGIC,
		.size = sizeof(header),
		.event_size = PERF_ATTR_SIZE_VER3 + sizeof(struct section),
		.features = {BIT(FEATURE_ARCH) | BIT(FEATURE_CPU_DESCRIPTION) |
			     BIT(FEATURE_EVENT_NAMES) |
			     (report->profile->run.has_branches ? BIT(FEATURE_BRANCH_STACK) : 0)},
	};
	uint32_t *events = NULL;

	if (report->profile->run.has_accesses)
		header.features[0] |= BIT(FEATURE_CPU_COUNT) | BIT(FEATURE_NODES);
	if (ftello(report->out) != 0)
		fatal("perf-data cannot go into a pipe; name a file with -o");
	for (uint32_t event = 0; event < arrlenu(report->profile->events); event++)
		if (report_shows(report, event))
			arrput(events, event);
	fwrite(&header, sizeof(header), 1, report->out);
	header.events = put_events(report, events);
	header.records.offset = position(report->out);
	put_perf_records(report);
	header.records.size = position(report->out) - header.records.offset;
	put_features(report, events, header.features[0]);
	put_at(report->out, 0, &header, sizeof(header));
	arrfree(events);
}
