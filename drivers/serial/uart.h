/* A 16550-like UART. One caller at a time; none of these waits. */
#pragma once

#include "common/base.h"

#define UART_NO_IRQ 0

struct uart {
	uint64_t address; /* an I/O port, or physical memory */
	uint8_t width;    /* bytes per register in memory (1, 2 or 4); 0 at an I/O port */
	uint8_t irq;      /* on the ISA bus */
	uint32_t clock;   /* Hz; 0 if unknown */
	uint32_t baud;    /* 0 if unknown */
	uint32_t fifo_size;
	volatile void *registers;
};

/*
 * Boot only. Opens the UART at `address` or, with 0, the first of: the one in ACPI's SPCR table,
 * the legacy ports, a PCI serial controller. `baud` may be 0. Returns NULL, or what is wrong.
 */
const char *uart_find(struct uart *uart, uint64_t address, uint32_t baud);

/* The UART that uart_find opened, or NULL. */
const struct uart *uart_found(void);

/* For uart_find: whether a UART answers at the place that `uart` describes. */
bool uart_answers(struct uart *uart);

/* For uart_find: sets 8N1 at uart->baud. Returns false if the part cannot make that rate. */
bool uart_open(struct uart *uart);

/* Sends what the transmitter has room for, and returns how many bytes that was. */
size_t uart_send(const struct uart *uart, const uint8_t *bytes, size_t size);

/* Whether the last bit has left. */
bool uart_is_drained(const struct uart *uart);

bool uart_receive(const struct uart *uart, uint8_t *byte);

/* Raises uart->irq whenever bytes wait to be received. */
void uart_enable_interrupt(const struct uart *uart);
