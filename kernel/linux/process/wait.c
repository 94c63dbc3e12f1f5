/* Sleeping and wait queues. All wake-ups happen under the kernel lock, so none is lost. */
#include "arch/x86/instructions.h"
#include "kernel/linux/process/process.h"

struct wait_entry {
	struct task *task; /* NULL once it has been woken, and has left the queue */
	LIST_ENTRY(wait_entry) in_queue;
	SLIST_ENTRY(wait_entry) of_thread;
};

long wait_until(uint64_t deadline)
{
	DEBUG_ASSERT(kernel_lock_is_held());
	struct thread *thread = current_thread();

	if (unlikely(thread_has_signal(thread))) {
		thread->task.pending_work |= PENDING_PROGRAM;
		return -ERESTARTSYS;
	}
	if (deadline != TASK_FOREVER && rdtsc() >= deadline)
		return -ETIMEDOUT;
	task_sleep(deadline);
	return 0;
}

static void enter(struct wait_queue *queue, struct wait_entry *entry)
{
	entry->task = current_task();
	LIST_INSERT_HEAD(&queue->entries, entry, in_queue);
}

static void leave(struct wait_entry *entry)
{
	if (entry->task)
		LIST_REMOVE(entry, in_queue);
	entry->task = NULL;
}

long wait_on(struct wait_queue *queue, uint64_t deadline)
{
	struct wait_entry entry;

	enter(queue, &entry);
	long result = wait_until(deadline);

	leave(&entry);
	return result;
}

void wait_subscribe(struct wait_queue *queue)
{
	struct thread *thread = current_thread();

	if (!thread->is_polling)
		return;
	struct wait_entry *entry = NEW(struct wait_entry);

	enter(queue, entry);
	SLIST_INSERT_HEAD(&thread->subscriptions, entry, of_thread);
}

void wait_unsubscribe_all(void)
{
	struct thread *thread = current_thread();

	for (struct wait_entry *entry; (entry = SLIST_FIRST(&thread->subscriptions));) {
		SLIST_REMOVE_HEAD(&thread->subscriptions, of_thread);
		leave(entry);
		heap_free(entry);
	}
}

void wake_first(struct wait_queue *queue)
{
	DEBUG_ASSERT(kernel_lock_is_held() && !LIST_EMPTY(&queue->entries));
	struct wait_entry *entry = LIST_FIRST(&queue->entries);

	task_wake(entry->task);
	leave(entry);
}
