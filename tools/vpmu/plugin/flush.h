/* CLFLUSH on the modelled core. QEMU takes it for a NOP, and reports no access to memory. */
#pragma once

#include "tools/vpmu/plugin/qemu.h"

/* Call for each instruction that is translated. `index` is its place in the block. */
void flush_instrument(struct qemu_plugin_insn *insn, const uint8_t *bytes, size_t size,
		      size_t index);
