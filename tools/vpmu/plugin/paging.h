/* Shows the core model where the guest's page tables are. */
#pragma once

#include "tools/vpmu/core/tlb.h"
#include "tools/vpmu/plugin/tcg.h"

/* Call at reset. Ends QEMU with a message if the control registers are not where expected. */
void paging_check(const struct x86_state *state);

/* Only long mode is followed. Elsewhere, and in an SVM guest, an address stands for itself. */
struct paging paging_of_this_cpu(void);
