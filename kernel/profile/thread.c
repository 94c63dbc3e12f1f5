/* Keeps each thread's stack windows valid, and finishes the samples that NMI had to defer. */
#include <string.h>

#include "arch/x86/paging.h"
#include "kernel/core/lock.h"
#include "kernel/mm/memory.h"
#include "kernel/profile/chain.h"
#include "kernel/profile/log.h"
#include "kernel/profile/rewind.h"
#include "kernel/profile/session.h"
#include "kernel/profile/thread.h"

/* How far a new window reaches, where pages are present. Callers' frames lie above. */
#define WINDOW_BELOW (8 * PAGE_SIZE)
#define WINDOW_ABOVE (16 * PAGE_SIZE)

struct user_walker {
	struct unwinder unwinder;
	const struct space *space;
	uint64_t code_removals, withdrawals; /* how many of the space's it has acted on */
	_Alignas(struct sample) uint8_t deferred[THREAD_DEFERRED_SIZE];
};

_Static_assert(sizeof(struct user_walker) <= 64 * KIB, "the heap rounds up to a power of two");

static struct user_walker *walker_of(const struct unwinder *unwinder)
{
	return CONTAINER_OF(unwinder, struct user_walker, unwinder);
}

/* Reading through the direct map is safe, since pages are freed only after a TLB shootdown. */
static const uint8_t *find_code(const struct unwinder *unwinder, uint64_t address)
{
	const struct space *space = walker_of(unwinder)->space;

	return space && address < USER_END ? paging_find(space->root, address) : NULL;
}

static const struct unwind_code *search_map(const struct unwinder *unwinder, uint64_t address)
{
	const struct space *space = walker_of(unwinder)->space;

	return space ? code_map_search(&space->profile->code, address) : NULL;
}

static bool is_present(const struct unwinder *unwinder, uint64_t address)
{
	return find_code(unwinder, address);
}

/* The new window goes first, merged with those that it touches. The oldest may be dropped. */
static bool open_window(struct unwinder *unwinder, uint64_t address)
{
	uint64_t page = align_down(address, PAGE_SIZE), start = page, end = page;
	struct unwind_window *windows = unwinder->windows;
	size_t replaced = UNWIND_WINDOWS - 1;

	while (end - page < WINDOW_ABOVE && is_present(unwinder, end))
		end += PAGE_SIZE;
	if (end == page)
		return false;
	while (page - start < WINDOW_BELOW && is_present(unwinder, start - PAGE_SIZE))
		start -= PAGE_SIZE;
	for (size_t i = UNWIND_WINDOWS; i--;) {
		if (windows[i].start <= end && windows[i].end >= start) {
			start = min_u64(start, windows[i].start);
			end = max_u64(end, windows[i].end);
			windows[i].end = 0;
		}
		if (!windows[i].end)
			replaced = i;
	}
	memmove(windows + 1, windows, replaced * sizeof(*windows));
	windows[0].start = start;
	windows[0].end = end;
	return true;
}

static void enter_space(struct unwinder *unwinder, const struct space *space)
{
	struct user_walker *walker = walker_of(unwinder);

	memset(unwinder->windows, 0, sizeof(unwinder->windows));
	walker->space = space;
	walker->code_removals = space ? space->profile->code_removals : 0;
	walker->withdrawals = space ? space->profile->withdrawals : 0;
	unwind_forget(unwinder);
}

static struct unwinder *create_unwinder(const struct space *space)
{
	struct user_walker *walker = heap_alloc(sizeof(*walker));

	if (!walker)
		return NULL;
	walker->unwinder.find_code = find_code;
	walker->unwinder.search_map = search_map;
	enter_space(&walker->unwinder, space);
	return &walker->unwinder;
}

bool thread_add_profile(struct task *task)
{
	struct thread_profile *thread = heap_alloc(sizeof(*thread));

	if (!thread)
		return false;
	*thread = (struct thread_profile){.pid = task->pid, .tid = task->tid, .task = task};
	task->profile = thread;
	if (session.takes_chains && !(thread->unwinder = create_unwinder(task->space)))
		thread_free_profile(task);
	return task->profile;
}

void thread_free_profile(struct task *task)
{
	struct thread_profile *thread = task->profile;

	if (!thread)
		return;
	heap_free(thread->unwinder);
	heap_free(thread->regions);
	heap_free(thread);
	task->profile = NULL;
}

void thread_forget_space(struct task *task)
{
	if (!task->profile)
		return;
	task->profile->is_loading = true;
	task->pending_work |= PENDING_LOADED;
	if (task->profile->unwinder)
		enter_space(task->profile->unwinder, task->space);
}

void thread_set_space(struct space *space)
{
	struct task *task = current_task();

	DEBUG_ASSERT(kernel_lock_is_held());
	counters_pause();
	thread_capture();
	task->space = space;
	thread_forget_space(task);
	space_load(space);
	counters_resume();
}

void thread_set_registers(const struct trap_frame *registers)
{
	struct task *task = current_task();

	if (unlikely(task->profile->deferred_size))
		thread_capture();
	task->profile->new_registers = registers;
	compiler_barrier();
	*task->frame = *registers;
	compiler_barrier();
	task->profile->new_registers = NULL;
}

static bool close_windows(struct unwinder *unwinder, struct withdrawal range)
{
	bool closed = false;

	for (size_t i = 0; i < UNWIND_WINDOWS; i++) {
		if (unwinder->windows[i].start < range.end &&
		    unwinder->windows[i].end > range.start) {
			unwinder->windows[i].end = 0;
			closed = true;
		}
	}
	return closed;
}

/* A thread that has missed more withdrawals than the space keeps loses all its windows. */
static bool apply_withdrawals(struct user_walker *walker)
{
	const struct space *space = walker->space;
	bool closed = false;

	if (space->profile->withdrawals - walker->withdrawals > SPACE_WITHDRAWALS_KEPT)
		closed = close_windows(&walker->unwinder, (struct withdrawal){0, UINT64_MAX});
	else
		for (uint64_t i = walker->withdrawals; i < space->profile->withdrawals; i++)
			closed |= close_windows(
				&walker->unwinder,
				space->profile->withdrawn[i % SPACE_WITHDRAWALS_KEPT]);
	walker->withdrawals = space->profile->withdrawals;
	return closed;
}

/* Applies the changes that the task has not yet seen. Returns whether it closed a window. */
static bool catch_up(const struct task *task)
{
	if (!task->space || !task->profile || !task->profile->unwinder)
		return false;

	struct user_walker *walker = walker_of(task->profile->unwinder);

	if (walker->code_removals != task->space->profile->code_removals)
		unwind_forget(&walker->unwinder);
	walker->code_removals = task->space->profile->code_removals;
	return apply_withdrawals(walker);
}

void thread_switch_in(struct task *task)
{
	if (task && session.takes_chains)
		catch_up(task);
	meter_attach(task ? task->profile : NULL);
}

/* The other threads catch up when they next run, so the cost does not grow with their number. */
static bool update_running_threads(const struct space *space)
{
	bool closed = false;

	FOR_EACH_CPU(cpu)
		if (cpu->task && cpu->task->space == space)
			closed |= catch_up(cpu->task);
	return closed;
}

bool profile_init_space(struct space *space)
{
	if (!space_init(space))
		return false;
	space->profile = heap_alloc(sizeof(*space->profile));
	if (!space->profile)
		space_destroy(space);
	return space->profile;
}

void profile_destroy_space(struct space *space)
{
	counters_pause();
	code_map_clear(&space->profile->code);
	heap_free(space->profile);
	counters_resume();
	space_destroy(space);
}

void profile_withdraw_pages(struct space *space, uint64_t start, uint64_t end)
{
	struct space_profile *profile = space->profile;

	DEBUG_ASSERT(kernel_lock_is_held());
	if (!session.takes_chains)
		return;
	counters_pause();
	profile->withdrawn[profile->withdrawals++ % SPACE_WITHDRAWALS_KEPT] =
		(struct withdrawal){start, end};
	if (update_running_threads(space))
		tlb_shootdown(space);
	counters_resume();
}

void thread_forget_code(struct space *space)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	space->profile->code_removals++;
	update_running_threads(space);
}

bool thread_defer(struct thread_profile *thread, const struct sample *sample)
{
	size_t parts_size = sample->part_words * sizeof(uint64_t);
	uint16_t depth = 1;

	while (depth < sample->depth && (int64_t)sample->frames[depth - 1] < 0)
		depth++;

	size_t size = sizeof(*sample) + depth * sizeof(uint64_t);

	if (!thread->unwinder || (int64_t)sample->frames[depth - 1] < 0 ||
	    thread->deferred_size + size + parts_size > THREAD_DEFERRED_SIZE)
		return false;

	struct sample *kept =
		memcpy(walker_of(thread->unwinder)->deferred + thread->deferred_size, sample, size);

	kept->depth = depth;
	sample_copy_parts(kept, sample);
	thread->deferred_size += (uint32_t)(size + parts_size);
	thread->task->pending_work |= PENDING_CAPTURE;
	return true;
}

/* The page tables say what is present, so these reads cannot fault and page nothing in. */
static struct unwind_result walk_with_care(struct unwinder *unwinder, uint64_t first, uint64_t *out,
					   uint64_t *limit)
{
	unwinder->open_window = open_window;

	struct unwind_result result = unwind(unwinder, current_task()->frame, first, out, limit);

	unwinder->open_window = NULL;
	return result;
}

static void finish(const struct thread_profile *thread, const struct sample *deferred)
{
	SAMPLE_BUFFER(sample);
	uint64_t *last = &sample->frames[deferred->depth - 1];
	const struct sample_part *rewind = sample_find_part(deferred, PART_REWIND);

	memcpy(sample, deferred, sizeof(*sample) + deferred->depth * sizeof(uint64_t));
	sample->end = CHAIN_LATE;
	if (*last - thread->task->frame->rip <= 1) {
		uint64_t is_leaf = deferred->depth == 1;

		chain_finish(sample, walk_with_care(thread->unwinder, *last + is_leaf, last,
						    sample->frames + PMCLOG_MAX_FRAMES));
		*last -= is_leaf;
	}
	if (rewind)
		rewind_apply((const struct rewind *)rewind->payload, sample);
	sample_copy_parts(sample, deferred);
	meter_of(this_cpu())->totals.deferred++;
	log_sample(sample);
}

void thread_capture(void)
{
	struct thread_profile *thread = current_task()->profile;

	DEBUG_ASSERT(kernel_lock_is_held());
	if (!thread)
		return;
	counters_pause();
	for (size_t at = 0; at < thread->deferred_size;) {
		const struct sample *sample =
			(const struct sample *)(walker_of(thread->unwinder)->deferred + at);

		finish(thread, sample);
		at += sample_size(sample);
	}
	thread->deferred_size = 0;
	counters_resume();
}

size_t thread_backtrace(uint64_t *frames)
{
	const struct task *task = current_task();
	struct unwinder *unwinder = create_unwinder(task->space);
	size_t depth = 1;

	if (unwinder)
		depth = (size_t)(walk_with_care(unwinder, task->frame->rip + 1, frames,
						frames + PMCLOG_MAX_FRAMES)
					 .end -
				 frames);
	frames[0] = task->frame->rip;
	heap_free(unwinder);
	return depth;
}
