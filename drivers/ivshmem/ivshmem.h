/* QEMU's ivshmem-plain device, a PCI function whose memory the host can map too. */
#pragma once

#include "common/base.h"

/* Boot only. Places the memory at a free physical address. False if there is no such device. */
bool ivshmem_open(uint64_t address);
