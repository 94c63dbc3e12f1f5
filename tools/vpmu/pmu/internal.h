/* What the files of the PMU share among themselves. */
#pragma once

#include "tools/vpmu/pmu/pmu.h"
#include "tools/vpmu/pmu/registers.h"

/* The counters of one family of processors. */
struct family_operations {
	enum outcome (*access)(struct pmu *pmu, struct msr_access *access);
	/* Works out from the registers what each counter counts. Returns those that are enabled. */
	uint64_t (*configure)(struct pmu *pmu);
	bool (*rdpmc)(const struct pmu *pmu, uint32_t index, uint64_t *value);
};

extern const struct family_operations intel_operations, netburst_operations, amd_operations;

enum outcome lbr_access(struct pmu *pmu, struct msr_access *access);
void lbr_configure(struct pmu *pmu);
void lbr_debug_exception(struct pmu *pmu);

/* Leaves a PMI pending, and sets `*cause`. */
void pmu_request_interrupt(struct pmu *pmu, bool *cause);

void precise_overflow(struct pmu *pmu, uint64_t counter);
void precise_disarm(struct pmu *pmu, uint64_t counters);
/* The armed counters whose record is due after the next instruction in this ring. */
uint64_t precise_waiting(const struct pmu *pmu, enum ring ring);
/* Where the access found its line, which the prefetcher may have brought nearer. */
enum source precise_source(const struct access *access);

uint64_t pebs_capabilities(const struct pmu *pmu);
enum outcome pebs_access(struct pmu *pmu, struct msr_access *access);
void pebs_configure(struct pmu *pmu);
void pebs_record(struct pmu *pmu, unsigned counter, const struct retirement *retirement,
		 linear_memory_fn *memory);

uint32_t ibs_features(const struct pmu *pmu);
enum outcome ibs_access(struct pmu *pmu, struct msr_access *access);
/* Returns the bit of IBS_COUNTER if it counts. */
uint64_t ibs_configure(struct pmu *pmu);
void ibs_record(struct pmu *pmu, const struct retirement *retirement);

void power_reset(struct pmu *pmu);
enum outcome power_access(struct pmu *pmu, struct msr_access *access);
void power_count(struct power *power, uint64_t cycles);
void power_cpuid(const struct pmu *pmu, uint32_t leaf, struct cpuid *answer);

enum outcome uncore_access(struct uncore *uncore, struct msr_access *access);
void uncore_count(struct uncore *uncore, uint64_t cycles);

/* The event that an Intel or AMD event select names on this model, or EVENT_NONE. */
enum event event_of_select(const struct pmu *pmu, uint64_t select);
/* Fills in `counter` from an Intel or AMD event select that names `event`. */
void counter_configure(struct counter *counter, enum event event);

static inline bool has_trait(const struct pmu *pmu, enum trait trait)
{
	return pmu->model->traits & trait;
}

/* Whether the access names `first + index * stride` for an index that is set in `present`. */
static inline bool in_bank(const struct msr_access *access, uint32_t first, uint32_t stride,
			   uint64_t present, unsigned *index)
{
	uint32_t offset = access->msr - first;

	*index = offset / stride;
	return offset % stride == 0 && *index < 64 && (present & BIT(*index));
}

/* A register that drops the bits that it lacks. */
static inline enum outcome access_lenient(struct msr_access *access, uint64_t *value,
					  uint64_t writable)
{
	if (access->write)
		*value = access->value & writable;
	else
		access->value = *value;
	return ACCESS_DONE;
}

/* A register that faults on the bits that it lacks. */
static inline enum outcome access_strict(struct msr_access *access, uint64_t *value,
					 uint64_t writable)
{
	if (access->write && (access->value & ~writable))
		return ACCESS_FAULT;
	return access_lenient(access, value, writable);
}

static inline enum outcome access_read_only(struct msr_access *access, uint64_t value)
{
	return access->write ? ACCESS_FAULT : access_lenient(access, &value, 0);
}

/* A counter that takes whole values, and faults on bits above the width that CPUID states. */
static inline enum outcome access_counter(const struct pmu *pmu, struct msr_access *access,
					  struct counter *counter)
{
	if (access->write && access->value >> pmu->model->width)
		return ACCESS_FAULT;
	return access_lenient(access, &counter->value, pmu->value_mask);
}
