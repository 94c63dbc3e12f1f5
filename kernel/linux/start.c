/* Starts a run, and implements the helpers of abi.h. */
#include "kernel/core/random.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/linux.h"
#include "kernel/linux/process/process.h"
#include "kernel/sched/run.h"

/* Only a task can end the run for lack of memory. This much is enough to start the first. */
#define START_MEMORY MIB

static uint64_t random_state;

void out_of_memory(void)
{
	run_end(RUN_NO_MEMORY, 0);
}

char *text_copy(const char *text)
{
	size_t size = strlen(text) + 1;

	return memcpy(need(heap_alloc(size)), text, size);
}

void random_fill(void *buffer, size_t size)
{
	for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
		uint64_t word = random_word(&random_state);

		memcpy((char *)buffer + done, &word, min_u64(sizeof(word), size - done));
	}
}

bool linux_start(const struct plan *plan)
{
	ASSERT(kernel_lock_is_held());
	for (uint32_t skipped = 0; skipped < current_run.variation.physical; skipped += PAGE_SIZE)
		pages_alloc(0);
	if (memory_free() < START_MEMORY)
		return false;
	random_state = current_run.variation.seed;
	clock_start(plan->wall_clock);
	exec_set_plan(plan);
	arguments_set_plan(plan);
	process_start_first();
	return true;
}
