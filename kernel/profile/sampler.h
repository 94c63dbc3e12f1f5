/* What others need of the sampler. Those that take samples outside NMI pause the meter first. */
#pragma once

#include "arch/x86/cpu.h"
#include "arch/x86/entry.h"

/* Counts one occurrence of a sampled software event, and takes a sample if its period ends. */
void sampler_count(unsigned event, const struct trap_frame *frame);

/*
 * Takes the sample of a slot whose period ended `skid` events ago, but whose NMI did not arrive
 * before the counters stopped. Returns the length of the next period.
 */
uint32_t sampler_take_late(unsigned slot, int64_t skid, const struct trap_frame *frame);

/*
 * In NMI: whether a precise record is of the handler's own entry or exit code, in which a counter
 * for ring 0 can overflow. The record then has RSP in this stack, unless it is of the IRET.
 */
static inline bool sampler_is_own_record(uint64_t ip, uint64_t sp)
{
	uint64_t own_sp;

	__asm__("mov %%rsp, %0" : "=r"(own_sp));
	return (sp ^ own_sp) < KERNEL_STACK_SIZE ||
	       (ip >= (uint64_t)nmi_entry && ip < (uint64_t)end_nmi_entry);
}
