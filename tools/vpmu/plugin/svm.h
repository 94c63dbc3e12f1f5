/*
 * Tells the PMU when a CPU enters and leaves an SVM guest, so that GuestOnly and HostOnly work.
 * A guest begins with VMRUN and ends with an exception, so other blocks pay nothing for this.
 */
#pragma once

#include "tools/vpmu/plugin/cpu.h"

bool svm_is_vmrun(const uint8_t *bytes, size_t size);

/* The callback before VMRUN, which thus counts for the guest. `index` is its place in the block. */
void svm_vmrun(unsigned cpu_index, void *index);

/* Notices a #VMEXIT, and a VMRUN that faulted. */
void svm_after_exception(struct cpu *cpu);
