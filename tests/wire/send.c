/*
 * Plays the kernel's part for tests and benchmarks: encodes a script on standard input, and writes
 * the stream on standard output. Its arguments are any of "text-safe", "repeated" and a number for
 * the stream. Each line of the script is one of:
 *
 *	TIME ADDRESS...           a sample; the addresses are in hex, innermost first
 *	out|err|notice|data TEXT  a message; on the first two, with a line end
 *	bulk SIZE                 that many bytes of output
 *	file MODE SIZE PATH       a WIRE_FILE; MODE is in octal
 *	fact KEY=VALUE            a NOTE_ABOUT
 *	sampling                  declares the event
 *	progress BYTES            word of the queue
 *	end END STATUS            the trailer, and the end of the stream
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/note.h"
#include "common/wire/wire.h"

#define EVENT pmclog_id(PMCLOG_PROCESS_SAMPLING, PMCLOG_CLASS_SOFT, 0)

static struct wire_options options;
static struct wire_encoder *encoder;
static uint64_t samples;

static void write_out(void *context, const uint8_t *bytes, size_t size)
{
	fwrite(bytes, 1, size, context);
}

static void put_record(void *context, const struct pmclog_header *record)
{
	wire_put_record(context, record);
}

static void put_sample(char *text)
{
	static uint64_t room[SAMPLE_MAX_SIZE / 8];
	struct sample *sample = (void *)room;

	*sample =
		(struct sample){.tsc = strtoull(text, &text, 10), .pid = 1, .tid = 1, .id = EVENT};
	while (*text == ' ' && sample->depth < PMCLOG_MAX_FRAMES)
		sample->frames[sample->depth++] = strtoull(text, &text, 16);
	sample->flags = sample->frames[0] >> 63 ? 0 : PMCLOG_CHAIN_USER;
	wire_put_sample(encoder, sample);
	samples++;
}

static void put_start(void)
{
	struct pmclog_initialize start = {
		.header = pmclog_header(PMCLOG_INITIALIZE, sizeof(start), 0),
		.version = PMCLOG_VERSION,
		.cpu_type = PMCLOG_CPU_GENERIC,
		.tsc_hz = NS_PER_SECOND};

	wire_put_record(encoder, &start.header);
}

static void put_event(void)
{
	struct pmclog_allocate_named event = {
		.header = pmclog_header(PMCLOG_PMCALLOCATEDYN, sizeof(event), 0),
		.id = EVENT,
		.flags = PMCLOG_F_CALLCHAIN,
		.name = "timer",
		.period = 100000};

	wire_put_record(encoder, &event.header);
}

static void put_bulk(size_t size)
{
	uint64_t block[512], state = 1;

	for (size_t done = 0; done < size; done += sizeof(block)) {
		for (size_t i = 0; i < COUNT_OF(block); i++)
			block[i] = random_next(&state);
		wire_put_message(encoder, WIRE_STDOUT, block, min_u64(size - done, sizeof(block)));
	}
}

static void put_file(char *text)
{
	uint64_t room[1024];
	struct wire_file *file = (void *)room;

	file->mode = (uint32_t)strtoul(text, &text, 8);
	file->size = strtoull(text, &text, 10);
	int length = snprintf(file->path, 4096, "%s", text + 1);

	wire_put_message(encoder, WIRE_FILE, file, sizeof(*file) + (size_t)length + 1);
}

static void put_progress(uint64_t queued)
{
	uint8_t line[WIRE_PROGRESS_SIZE];

	write_out(stdout, line, wire_progress(options, queued, line));
}

static void put_end(char *text)
{
	struct pmclog_header end = pmclog_header(PMCLOG_CLOSELOG, sizeof(end), 0);
	struct note_trailer trailer = {.taken = samples};

	trailer.end = (uint32_t)strtoul(text, &text, 10);
	trailer.status = (uint32_t)strtoul(text, &text, 10);
	note_write(put_record, encoder, NOTE_TRAILER, 0, &trailer, sizeof(trailer));
	wire_put_record(encoder, &end);
	wire_finish(encoder);
}

static void put_command(const char *word, char *text)
{
	size_t length = strcspn(text, "\n");

	if (strcmp(word, "out") == 0 || strcmp(word, "err") == 0)
		wire_put_message(encoder, *word == 'o' ? WIRE_STDOUT : WIRE_STDERR, text,
				 length + 1);
	text[length] = '\0';
	if (strcmp(word, "notice") == 0 || strcmp(word, "data") == 0)
		wire_put_message(encoder, *word == 'n' ? WIRE_NOTICE : WIRE_FILE_DATA, text,
				 length);
	else if (strcmp(word, "bulk") == 0)
		put_bulk(strtoull(text, NULL, 10));
	else if (strcmp(word, "file") == 0)
		put_file(text);
	else if (strcmp(word, "fact") == 0)
		note_write(put_record, encoder, NOTE_ABOUT, 0, text, length + 1);
	else if (strcmp(word, "sampling") == 0)
		put_event();
	else if (strcmp(word, "progress") == 0)
		put_progress(strtoull(text, NULL, 10));
	else if (strcmp(word, "end") == 0)
		put_end(text);
	wire_flush(encoder);
}

int main(int argc, char **argv)
{
	static char line[16384];

	for (int i = 1; i < argc; i++) {
		options.text_safe |= strcmp(argv[i], "text-safe") == 0;
		options.repeated |= strcmp(argv[i], "repeated") == 0;
		options.stream += (uint32_t)strtoul(argv[i], NULL, 10);
	}
	encoder = wire_encoder_start(calloc(1, wire_encoder_size()), options, write_out, stdout);
	put_start();
	while (fgets(line, sizeof(line), stdin)) {
		size_t length = strcspn(line, " \n");
		char *rest = line + length + (line[length] == ' ');

		if (isdigit((unsigned char)*line)) {
			put_sample(line);
		} else {
			line[length] = '\0';
			put_command(line, rest);
		}
	}
	wire_flush(encoder);
	return fflush(stdout) != 0;
}
