/* PCI configuration space, through the legacy ports. One caller at a time. */
#pragma once

#include "common/base.h"

#define PCI_DECODE        0x3U /* in PCI_COMMAND: I/O and memory */
#define PCI_DECODE_MEMORY 0x2U
#define PCI_BUS_MASTER    0x4U
#define PCI_BAR_IO        0x1U
#define PCI_BAR_64        0x4U

enum pci_register {
	PCI_ID = 0x00,
	PCI_COMMAND = 0x04,
	PCI_CLASS = 0x08,
	PCI_HEADER = 0x0c,
	PCI_BAR0 = 0x10,
	PCI_BARS_END = 0x28
};

/* `function` is bus, device and function as one number. */
uint32_t pci_read(uint32_t function, uint32_t offset);
void pci_write(uint32_t function, uint32_t offset, uint32_t value);

/* Sets bits of PCI_COMMAND. */
void pci_enable(uint32_t function, uint32_t bits);

/* The port or address in the first base address register that is in use, or 0. */
uint64_t pci_first_address(uint32_t function);

/* Offers each function to `accept`, until it returns true. */
bool pci_search(bool (*accept)(void *context, uint32_t function), void *context);
