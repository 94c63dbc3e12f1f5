/* Splits a note into pmclog records. */
#include "common/note.h"

void note_write(record_sink *sink, void *context, enum note_kind kind, uint64_t tsc,
		const void *payload, size_t size)
{
	struct {
		struct note_header note;
		uint8_t payload[NOTE_MAX_PAYLOAD];
	} record __attribute__((aligned(8)));

	for (size_t done = 0, part; done < size; done += part) {
		part = min_u64(size - done, NOTE_MAX_PAYLOAD);
		record.note = note_header(kind, tsc, part);
		record.note.flags = done + part < size ? NOTE_CONTINUES : 0;
		__builtin_memset(record.payload + align_up(part, 4) - 4, 0, 4);
		__builtin_memcpy(record.payload, (const uint8_t *)payload + done, part);
		sink(context, &record.note.header);
	}
}
