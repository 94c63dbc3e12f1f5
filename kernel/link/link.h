/* The serial link to the host. Not in NMI. The time that these calls take is not measured. */
#pragma once

#include "common/plan.h"
#include "common/wire/wire.h"

/* Boot only. Returns NULL, or why there is no link; what is sent then reaches only the screen. */
const char *link_start(const struct plan *plan);

/* Boot only, once interrupts can be routed: lets the host's requests interrupt the boot CPU. */
void link_listen(void);

/* `data` is kernel memory. Output is never dropped: this waits when the queue is full. */
void link_send(enum wire_channel channel, const void *data, size_t size);

/*
 * Asks the host for more standard input, unless that question is open, and waits up to
 * `patience_ns`. Returns true once the answer is in `buffer`, which must be the same each time; a
 * size of 0 is the end.
 */
bool link_poll_input(uint8_t buffer[WIRE_MAX_INPUT], size_t *size, uint64_t patience_ns);

/*
 * Between these two the caller alone has the encoder, with interrupts off and counters paused.
 * Nothing between them may take the kernel lock or print.
 */
struct wire_encoder *link_open(void);
void link_close(void);

/*
 * For a panic: any other CPU halts when it next opens the link. Returns false if there is no
 * encoder, or this CPU or a stuck one was in the middle of using it.
 */
bool link_seize(void);

/* While open: lets a live view see the samples put so far, unless it saw some a moment ago. */
void link_keep_fresh(void);

/* While open: 0 until the queue is half full, then one more each time that its free room halves. */
unsigned link_pressure(void);

/* In an interrupt handler: sends what the UART has room for, and reads the host's requests. */
void link_service(void);

/* Ends the stream, and returns once its last byte has left. */
void link_finish(void);

/* After link_finish: sends the whole stream again. False if the queue no longer holds it all. */
bool link_repeat(void);

/* The last resort of a panic: sends plain text, outside any frame. */
void link_send_raw(const char *text);
