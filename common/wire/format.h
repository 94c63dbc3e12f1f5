/*
 * The layout of the serial stream (docs/internals/wire.md). Packets form a stream of bytes,
 * which is cut into groups that end in parity, and those into frames spelled in safe characters.
 */
#pragma once

#include "common/note.h"
#include "common/wire/wire.h"

#define WIRE_VERSION 1

#define FRAME_MARK      '~'
#define FRAME_MAX_DATA  509 /* fills its last four digits */
#define FRAME_NO_PACKET 511
#define FRAME_HEAD      12 /* the packed header and the stream's number */
#define FRAME_CHECK     4
#define FRAME_MAX_BYTES (FRAME_HEAD + 511 + FRAME_CHECK)

#define FRAME_PARITY   0x1U /* with no data: a progress frame, see wire_progress */
#define FRAME_CLOSES   0x2U /* the group's data ends with this frame */
#define FRAME_FINAL    0x4U /* on parity: the stream ends with this group */
#define FRAME_REPEATED 0x8U /* the sender means to send the stream again */

/* A burst of 64 bytes can damage two full frames and any small ones between: at most one row. */
#define GROUP_ROW      1088
#define GROUP_MAX_DATA (54 * GROUP_ROW)
#define GROUP_PARITY   (2 * GROUP_ROW)

/* A group is closed when it has taken this many characters, so it spans less than 64 KiB. */
#define GROUP_SPAN (59 * KIB)

struct frame_header {
	uint32_t stream;
	uint32_t group;    /* 22 bits; in a progress frame, the KiB that are queued */
	uint16_t position; /* of the data in its group; on parity, the length of the group's data */
	uint16_t size;
	uint16_t first; /* where a packet first starts in the data; on parity, which part this is */
	uint8_t flags;
	uint8_t version;
};

#define FRAME_MAX_GROUP ((1U << 22) - 1)

static inline uint64_t frame_pack(const struct frame_header *header)
{
	return header->version | (uint64_t)header->flags << 4 | (uint64_t)header->size << 8 |
	       (uint64_t)header->first << 17 | (uint64_t)header->position << 26 |
	       (uint64_t)header->group << 42;
}

static inline struct frame_header frame_unpack(uint64_t word, uint32_t stream)
{
	return (struct frame_header){.version = word & 0xf,
				     .flags = word >> 4 & 0xf,
				     .size = word >> 8 & 0x1ff,
				     .first = word >> 17 & 0x1ff,
				     .position = word >> 26 & 0xffff,
				     .group = (uint32_t)(word >> 42),
				     .stream = stream};
}

uint32_t frame_checksum(const uint8_t *bytes, size_t size);

/* Every `bits` bits of a frame become four digits in `base`. */
struct spelling {
	uint8_t letter; /* follows FRAME_MARK */
	uint8_t bits;
	uint8_t base;
};

#define SPELLING_DENSE ((struct spelling){.letter = 'b', .bits = 29, .base = 153})
#define SPELLING_TEXT  ((struct spelling){.letter = 't', .bits = 26, .base = 91})
#define MAX_BASE       153

/* Fills in the character of each digit. The first 93 are printable ASCII. */
void spelling_alphabet(uint8_t characters[MAX_BASE]);

/* Doubles each byte in GF(2^8) with the polynomial 0x11d. */
static inline uint64_t parity_double(uint64_t bytes)
{
	uint64_t high = bytes & UINT64_C(0x8080808080808080);

	return (bytes ^ high) << 1 ^ (high >> 7) * 0x1d;
}

/* A packet is its type, a 16-bit size and that many bytes. Lower types are enum wire_channel. */
enum packet_type {
	PACKET_RECORD = 16, /* a compressed record */
	PACKET_RECALL,      /* the same, repeated from the journal */
	PACKET_SAMPLES,     /* a 16-bit count, then range-coded samples */
	PACKET_EPOCH,       /* struct packet_totals; the sample model starts afresh */
	PACKET_END,         /* struct packet_totals */
};

#define PACKET_HEAD        3
#define PACKET_MAX_SIZE    16384
#define PACKET_MAX_SAMPLES 2048
#define PACKET_NO_RECALL   UINT32_MAX

/* What was sent before this packet, by which a receiver counts its losses. */
struct packet_totals {
	uint64_t samples, records, message_bytes;
	uint32_t settings; /* records that later ones depend on; see journal.h */
	uint32_t recalls;  /* how many packets of the journal follow, or PACKET_NO_RECALL */
};

/*
 * A compressed record is this head, then for each 8 bytes of the record a mask of those that are
 * not zero, and those bytes.
 */
struct packet_record {
	uint32_t settings; /* how many came before this record */
	uint8_t flags;
} __attribute__((packed));

#define RECORD_SETTING 0x1U
#define RECORD_TAIL    0x2U /* it continues a note */

_Static_assert(sizeof(struct packet_totals) == 32, "wire layout");
_Static_assert(sizeof(struct packet_record) == 5, "wire layout");
_Static_assert(GROUP_ROW >= 2 * FRAME_MAX_DATA + 64 && GROUP_ROW % 8 == 0, "parity layout");
