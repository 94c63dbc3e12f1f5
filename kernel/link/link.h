/* The link to the host. It is not for NMI, unless stated. The time that it takes is not measured.
 */
#pragma once

#include "common/plan.h"
#include "common/wire/wire.h"

struct cpu;

/* Boot only. Returns NULL, or why there is no link; what is sent then reaches only the screen. */
const char *link_start(const struct plan *plan);

/* Boot only, once interrupts can be routed: lets the host's requests interrupt the boot CPU. */
void link_listen(void);

/* Sends a message from kernel memory. Output is never dropped: this waits if the queue is full. */
void link_send(enum wire_channel channel, const void *data, size_t size);

/*
 * These take and release the link's lock. Between them the caller alone has the encoder, with
 * interrupts off and counters paused, and must not take the kernel lock or print.
 */
struct wire_encoder *link_open(void);
void link_close(void);

/*
 * For a panic: any other CPU halts when it next opens the link. Returns false if there is no
 * encoder, or this CPU or a stuck one was in the middle of using it.
 */
bool link_seize(void);

/* While open: has the samples so far flushed for a live view, unless that was done just now. */
void link_keep_fresh(void);

/* While open: returns 0 until the queue is half full, plus 1 each time its free room halves. */
unsigned link_pressure(void);

/* The CPU that should encode or send for `self`: an idle one if there is any. Safe in NMI. */
struct cpu *link_choose_cpu(struct cpu *self);

/* For an interrupt handler: feeds the transport, and reads the host's requests. */
void link_service(void);

/* Ends the stream, and returns once its last byte has left. */
void link_finish(void);

/* After link_finish: sends the whole stream again. False if the queue no longer holds it all. */
bool link_repeat(void);

/* The last resort of a panic: sends plain text, outside any frame. */
void link_send_raw(const char *text);
