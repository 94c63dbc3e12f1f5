/* One line for each record, with the keywords of `pmcstat -R`. */
#include <inttypes.h>
#include <string.h>

#include "common/mapping.h"
#include "tools/report/format/format.h"
#include "tools/report/log/reader.h"
#include "tools/report/symbols/saved.h"

/* Field types: decimal and hexadecimal numbers, and text. */
enum style {
	DECIMAL,
	HEX,
	TEXT
};

struct field {
	const char *name;
	uint8_t offset, size; /* text of size 0 runs to the end */
	uint8_t style;
};

struct line {
	const char *keyword;
	struct field fields[11];
};

#define FIELD(type, name, style)                                                            \
	{                                                                                   \
#name, offsetof(struct type, name), sizeof(((struct type *)0)->name), style \
	}
#define NUMBER(type, name) FIELD(type, name, DECIMAL)
#define BITS(type, name)   FIELD(type, name, HEX)
#define REST(type, name)                                    \
	{                                                   \
#name, offsetof(struct type, name), 0, TEXT \
	}

static const struct line record_lines[] = {
	[PMCLOG_CLOSELOG] = {"closelog", {{0}}},
	[PMCLOG_DROPNOTIFY] = {"drop", {{0}}},
	[PMCLOG_INITIALIZE] = {"initlog",
			       {BITS(pmclog_initialize, version), BITS(pmclog_initialize, cpu_type),
				NUMBER(pmclog_initialize, tsc_hz),
				NUMBER(pmclog_initialize, seconds),
				FIELD(pmclog_initialize, cpu_id, TEXT)}},
	[PMCLOG_PMCALLOCATE] = {"allocate",
				{BITS(pmclog_allocate, id), BITS(pmclog_allocate, event),
				 BITS(pmclog_allocate, flags), NUMBER(pmclog_allocate, period)}},
	[PMCLOG_PMCATTACH] = {"attach",
			      {BITS(pmclog_attach, id), NUMBER(pmclog_attach, pid),
			       REST(pmclog_attach, path)}},
	[PMCLOG_PMCDETACH] = {"detach", {BITS(pmclog_attach, id), NUMBER(pmclog_attach, pid)}},
	[PMCLOG_PROCCSW] = {"cswval",
			    {BITS(pmclog_switch, id), NUMBER(pmclog_switch, pid),
			     NUMBER(pmclog_switch, tid), NUMBER(pmclog_switch, count)}},
	[PMCLOG_PROCEXEC] = {"exec",
			     {NUMBER(pmclog_exec, pid), BITS(pmclog_exec, loader_base),
			      BITS(pmclog_exec, bias), REST(pmclog_exec, path)}},
	[PMCLOG_PROCEXIT] = {"exitval",
			     {BITS(pmclog_exit, id), NUMBER(pmclog_exit, pid),
			      NUMBER(pmclog_exit, count)}},
	[PMCLOG_PROCFORK] = {"fork", {NUMBER(pmclog_fork, parent), NUMBER(pmclog_fork, child)}},
	[PMCLOG_SYSEXIT] = {"exit",
			    {{"pid", offsetof(struct pmclog_value, value), sizeof(uint32_t),
			      DECIMAL}}},
	[PMCLOG_USERDATA] = {"userdata", {BITS(pmclog_value, value)}},
	[PMCLOG_MAP_IN] = {"map-in",
			   {NUMBER(pmclog_map_in, pid), BITS(pmclog_map_in, start),
			    REST(pmclog_map_in, path)}},
	[PMCLOG_MAP_OUT] = {"map-out",
			    {NUMBER(pmclog_map_out, pid), BITS(pmclog_map_out, start),
			     BITS(pmclog_map_out, end)}},
	[PMCLOG_PMCALLOCATEDYN] = {"allocatedyn",
				   {BITS(pmclog_allocate, id), BITS(pmclog_allocate, event),
				    BITS(pmclog_allocate, flags)}},
	[PMCLOG_THR_CREATE] = {"thr-create",
			       {NUMBER(pmclog_thread, pid), NUMBER(pmclog_thread, tid),
				FIELD(pmclog_thread, name, TEXT)}},
	[PMCLOG_THR_EXIT] = {"thr-exit",
			     {{"tid", offsetof(struct pmclog_value, value), sizeof(uint32_t),
			       DECIMAL}}},
	[PMCLOG_PROC_CREATE] = {"create",
				{NUMBER(pmclog_process, pid), FIELD(pmclog_process, name, TEXT)}},
};

static const struct line note_lines[] = {
	[NOTE_ABOUT] = {"about", {{0}}},
	[NOTE_IMAGE] = {"image",
			{NUMBER(note_image, pid), BITS(note_image, start), BITS(note_image, end),
			 BITS(note_image, bias), REST(note_image, path)}},
	[NOTE_SAMPLE] = {"sample", {NUMBER(note_sample, end), NUMBER(note_sample, branch_count)}},
	[NOTE_PERIOD] = {"period",
			 {BITS(note_period, id), NUMBER(note_period, cpu),
			  NUMBER(note_period, period)}},
	[NOTE_TRAILER] = {"trailer",
			  {NUMBER(note_trailer, end), NUMBER(note_trailer, status),
			   NUMBER(note_trailer, taken), NUMBER(note_trailer, deferred),
			   NUMBER(note_trailer, unclaimed_nmis), NUMBER(note_trailer, interrupts),
			   NUMBER(note_trailer, ticks)}},
	[NOTE_LINK_LOSS] = {"link-loss",
			    {NUMBER(note_link_loss, samples), NUMBER(note_link_loss, records),
			     NUMBER(note_link_loss, message_bytes), NUMBER(note_link_loss, gaps),
			     NUMBER(note_link_loss, cut)}},
	[NOTE_SYMBOLS] = {"symbols", {NUMBER(note_symbols, count)}},
	[NOTE_BACKTRACE] = {"backtrace",
			    {NUMBER(note_backtrace, pid), NUMBER(note_backtrace, signal),
			     FIELD(note_backtrace, message, TEXT)}},
	[NOTE_MISSED] = {"missed",
			 {NUMBER(note_missed, what), NUMBER(note_missed, number),
			  REST(note_missed, name)}},
	[NOTE_REGION] = {"region", {NUMBER(note_region, region), REST(note_region, name)}},
	[NOTE_SCOPE] = {"scope",
			{NUMBER(note_scope, tid), NUMBER(note_scope, region),
			 NUMBER(note_scope, entered)}},
	[NOTE_COUNT] = {"count",
			{BITS(note_count, id), NUMBER(note_count, run), NUMBER(note_count, cpu),
			 NUMBER(note_count, region), NUMBER(note_count, count),
			 NUMBER(note_count, iterations), NUMBER(note_count, ticks)}},
	[NOTE_COVERAGE] = {"coverage", {{0}}},
	[NOTE_TRACE] = {"trace", {{0}}},
	[NOTE_ARGUMENTS] = {"arguments", {NUMBER(note_arguments, pid), REST(note_arguments, text)}},
	[NOTE_MAPPING] = {"mapping",
			  {NUMBER(note_mapping, pid), BITS(note_mapping, start),
			   BITS(note_mapping, end), NUMBER(note_mapping, kind),
			   BITS(note_mapping, offset), NUMBER(note_mapping, inode),
			   REST(note_mapping, path)}},
	[NOTE_VARIABLES] = {"variables", {NUMBER(note_symbols, count)}},
	[NOTE_OUTPUT] = {"output", {NUMBER(note_output, run), REST(note_output, bytes)}},
	[NOTE_ACCESS] = {"access",
			 {BITS(access, address), NUMBER(access, latency), NUMBER(access, source),
			  BITS(access, flags), NUMBER(access, size)}},
};

struct dump {
	FILE *out;
	struct note_joiner joiner;
};

static void print_field(FILE *out, const struct field *field, const char *bytes, size_t size)
{
	uint64_t value = 0;

	if (field->offset + field->size > size)
		return;
	if (field->style == TEXT) {
		fprintf(out, " %s=\"%s\"", field->name,
			intern_field(bytes + field->offset, field->size ?: size - field->offset));
		return;
	}
	memcpy(&value, bytes + field->offset, field->size);
	if (field->style == HEX)
		fprintf(out, " %s=0x%" PRIx64, field->name, value);
	else if (field->size == sizeof(uint32_t))
		fprintf(out, " %s=%d", field->name, (int32_t)value); /* "all" and "none" are -1 */
	else
		fprintf(out, " %s=%" PRIu64, field->name, value);
}

static void print_line(FILE *out, const struct line *line, uint64_t tsc, const void *bytes,
		       size_t size)
{
	fprintf(out, "%-11s tsc=%" PRIu64, line->keyword, tsc);
	for (const struct field *field = line->fields; field->name; field++)
		print_field(out, field, bytes, size);
}

/* Addresses are most of a dump, and this prints them several times faster than printf. */
static void print_address(FILE *out, char before, uint64_t address)
{
	char text[sizeof(" 0x") + 16], *at = text + sizeof(text);

	do
		*--at = "0123456789abcdef"[address % 16];
	while (address /= 16);
	*--at = 'x';
	*--at = '0';
	*--at = before;
	fwrite_unlocked(at, 1, (size_t)(text + sizeof(text) - at), out);
}

static void print_chain(FILE *out, const struct pmclog_callchain *chain)
{
	size_t depth = (chain->header.length - sizeof(*chain)) / sizeof(uint64_t);

	fprintf(out, "callchain   tsc=%" PRIu64 " id=0x%x pid=%d tid=%d cpu=%u mode=%c depth=%zu",
		chain->header.tsc, chain->id, (int)chain->pid, (int)chain->tid,
		chain->flags >> PMCLOG_CHAIN_CPU_SHIFT,
		chain->flags & PMCLOG_CHAIN_USER ? 'u' : 's', depth);
	for (size_t i = 0; i < depth; i++)
		print_address(out, ' ', chain->frames[i]);
}

static void print_branches(FILE *out, const struct note *note)
{
	const struct note_sample *sample = note->payload;

	for (size_t i = 0; i < (note->size - sizeof(*sample)) / sizeof(struct branch); i++) {
		struct branch branch = sample->branches[i];

		print_address(out, ' ', branch.from);
		print_address(out, '/', branch.to);
		fprintf(out, "/%c/%u",
			branch.flags & BRANCH_MISPREDICTED ? 'M'
			: branch.flags & BRANCH_PREDICTED  ? 'P'
							   : '-',
			branch.cycles);
	}
}

static void print_note(FILE *out, const struct note *note)
{
	static const struct line unknown = {"note", {{0}}};
	bool known = note->kind < COUNT_OF(note_lines) && note_lines[note->kind].keyword;
	const struct note_trailer *trailer = note->payload;
	const char *text = note->payload;

	print_line(out, known ? &note_lines[note->kind] : &unknown, note->tsc, text, note->size);
	if (note->kind == NOTE_SAMPLE)
		print_branches(out, note);
	else if (note->kind == NOTE_ABOUT)
		for (size_t at = 0; at < note->size; at += strlen(text + at) + 1)
			fprintf(out, " \"%s\"", intern_safe(text + at));
	else if (note->kind == NOTE_TRAILER)
		for (size_t i = 0; i < LOSS_CAUSES; i++)
			fprintf(out, "%s%" PRIu64, i ? "," : " lost=", trailer->lost[i]);
	else if (!known || !note_lines[note->kind].fields->name)
		fprintf(out, " kind=%u size=%zu", note->kind, note->size);
}

static void print_record(void *context, const struct pmclog_header *record)
{
	struct dump *dump = context;
	uint8_t type = record->type;
	struct note note;

	if (type == PMCLOG_CALLCHAIN)
		print_chain(dump->out, (const void *)record);
	else if (note_join(&dump->joiner, record, &note))
		print_note(dump->out, &note);
	else if (dump->joiner.tag && record_is_note(record))
		return;
	else if (type < COUNT_OF(record_lines) && record_lines[type].keyword)
		print_line(dump->out, &record_lines[type], record->tsc, record, record->length);
	else
		fprintf(dump->out, "unknown     tsc=%" PRIu64 " type=%u length=%u", record->tsc,
			type, record->length);
	if (type == PMCLOG_PMCALLOCATEDYN)
		fprintf(dump->out, " period=%" PRIu64 " name=\"%s\"", record_period(record),
			record_event_name((const void *)record));
	fputc('\n', dump->out);
}

void write_raw(const struct report *report)
{
	struct reader *reader = reader_open(report->path);
	struct dump dump = {.out = report->out};

	reader_read(reader, print_record, &dump);
	if (reader_damage(reader))
		say("%s: %s", report->path, reader_damage(reader));
	note_joiner_free(&dump.joiner);
	reader_close(reader);
}
