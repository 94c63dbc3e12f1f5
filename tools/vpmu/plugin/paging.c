/* Reads the control registers, which follow the segment registers in QEMU's state of a CPU. */
#include "tools/vpmu/plugin/paging.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/vpmu/plugin/cpu.h"

#define LATER_SEGMENTS   8 /* SS, DS, FS, GS, LDTR, TR, GDTR and IDTR */
#define CR0_AT_RESET     0x60000010
#define CR4_FIVE_LEVELS  BIT(12)
#define HIDDEN_LONG_MODE BIT(14)

static const uint64_t *control_registers(const struct x86_state *state)
{
	return (const uint64_t *)((const char *)(state + 1) + LATER_SEGMENTS * sizeof(state->cs));
}

void paging_check(const struct x86_state *state)
{
	if (control_registers(state)[0] == CR0_AT_RESET)
		return;
	fputs("vpmu: cannot find the control registers in this build of QEMU\n", stderr);
	_Exit(1);
}

static uint64_t read_entry(uint64_t physical)
{
	struct x86_state *state = this_cpu->state;

	return tcg_read32(state, physical) | (uint64_t)tcg_read32(state, physical + 4) << 32;
}

struct paging paging_of_this_cpu(void)
{
	const struct x86_state *state = this_cpu->state;
	const uint64_t *control = control_registers(state);

	if (!(state->hidden_flags & HIDDEN_LONG_MODE) || x86_in_guest(state))
		return (struct paging){0};
	return (struct paging){control[4] & CR4_FIVE_LEVELS ? 5 : 4, control[3], read_entry};
}
