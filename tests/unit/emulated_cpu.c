#include "tests/unit/emulated_cpu.h"

#include <string.h>

#include "tools/vpmu/pmu/internal.h"

static struct processor processor;
static struct pmu pmu;

void emulated_start(const char *model, unsigned cpu_index)
{
	processor = (struct processor){.model = *model_find(model), .fault = FAULT_NONE, .cpus = 2};
	pmu_reset(&pmu, &processor, cpu_index);
}

void emulated_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t answer[4])
{
	struct cpuid registers = {0};

	pmu_cpuid(&pmu, leaf, subleaf, &registers);
	memcpy(answer, &registers, sizeof(registers));
}

bool emulated_msr(uint32_t msr, bool write, uint64_t *value)
{
	struct msr_access access = {.msr = msr, .write = write, .value = write ? *value : 0};
	bool done = pmu_access(&pmu, &access) == ACCESS_DONE;

	*value = access.value;
	return done;
}

void emulated_run(uint64_t cycles)
{
	power_count(&pmu.power, cycles);
}
