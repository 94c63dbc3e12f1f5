/* A pipe that carries whole packets in place of bytes, for SOCK_SEQPACKET. */
#pragma once

#include "kernel/linux/files/pipe.h"

/* Sends all of the transfer as one packet, or nothing. Returns -EPIPE without a signal. */
long packet_write(struct pipe *pipe, struct transfer *transfer);

/*
 * Gives as much of the next packet as fits, and drops the packet unless `peeking`. Returns its
 * whole size, 0 at the end, or an error.
 */
long packet_read(struct pipe *pipe, struct transfer *transfer, bool peeking);

void packets_discard(struct pipe *pipe);
