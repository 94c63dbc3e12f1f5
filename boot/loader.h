/*
 * What the UEFI loader adds to multiboot2, so that it gets the machine and the stream back. Loader
 * and kernel may come from different builds, so any change here needs a new LOADER_TAG.
 */
#pragma once

#include "common/base.h"

/* A tag of this type holds the 32-bit address of a struct loader_call. */
#define LOADER_TAG 0x62700001

struct loader_uart {
	uint64_t address; /* 0 if there is none */
	uint32_t fifo_size;
	uint8_t width;
};

struct loader_call {
	/*
	 * The kernel ends with a jump to this address: on the boot CPU, in 64-bit mode, with the
	 * first 4 GiB mapped at 0. By then it has stopped the other CPUs and every source of NMIs,
	 * and has restored the chipset's timers and interrupt controllers.
	 */
	uint64_t return_address;
	uint64_t buffer, capacity; /* RAM for the stream */
	bool may_use_uart;

	/* The kernel sets these. */
	uint64_t stream_size;    /* more than `capacity` if the stream's end was lost */
	struct loader_uart uart; /* the one that also got the stream */
};
