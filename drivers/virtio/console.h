/* Sending through QEMU's virtio console, which takes a block at a time. One caller at a time. */
#pragma once

#include "common/base.h"

/* Returns false if the machine has none. */
bool virtio_console_open(void);

/* Sends as much as fits in one block, and returns how much once the host has taken it. */
size_t virtio_console_send(const uint8_t *bytes, size_t size);
