/* Sending through QEMU's virtio console, which takes a block at a time. One caller at a time. */
#pragma once

#include "common/base.h"

/* Returns false if the machine has none. */
bool virtio_console_open(void);

/* Returns once the host has taken the bytes. */
void virtio_console_send(const uint8_t *bytes, size_t size);
