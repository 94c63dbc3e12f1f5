/* One CPU of an emulated model, in plain types, for tests that include the kernel's headers. */
#pragma once

#include "common/base.h"

void emulated_start(const char *model, unsigned cpu_index);

/* Fills in EAX, EBX, ECX and EDX. Only the model's own bits are set. */
void emulated_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t answer[4]);

/* Returns false unless the model has the register and allows the access. */
bool emulated_msr(uint32_t msr, bool write, uint64_t *value);

void emulated_run(uint64_t cycles);
