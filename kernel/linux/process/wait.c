/* Sleeping. Every change that ends a wait happens under the kernel lock, so none is missed. */
#include "arch/x86/instructions.h"
#include "kernel/linux/process/process.h"

long wait_until(uint64_t deadline)
{
	struct thread *thread = current_thread();

	if (unlikely(thread_has_signal(thread))) {
		thread->task.attention |= ATTEND_OWNER;
		return -ERESTART_IF_ASKED;
	}
	if (deadline != TASK_FOREVER && rdtsc() >= deadline)
		return -ETIMEDOUT;
	task_sleep(deadline);
	return 0;
}

long wait_on(struct wait_queue *queue, uint64_t deadline)
{
	struct thread *thread = current_thread();

	LIST_INSERT_HEAD(&queue->threads, thread, in_queue);
	long result = wait_until(deadline);

	LIST_REMOVE(thread, in_queue);
	return result;
}
