/* Sleeping and wait queues. All wake-ups happen under the kernel lock, so none is lost. */
#include "arch/x86/instructions.h"
#include "kernel/linux/process/process.h"

struct wait_entry {
	struct subscriber *subscriber; /* NULL once it has been woken, and has left the queue */
	LIST_ENTRY(wait_entry) in_queue;
	SLIST_ENTRY(wait_entry) of_subscriber;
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

static void wake_sleeper(struct subscriber *subscriber)
{
	task_wake(CONTAINER_OF(subscriber, struct sleeper, subscriber)->task);
}

struct sleeper sleeper_for_current_task(void)
{
	return (struct sleeper){.subscriber.wake = wake_sleeper, .task = current_task()};
}

static void enter(struct wait_queue *queue, struct wait_entry *entry, struct subscriber *subscriber)
{
	entry->subscriber = subscriber;
	LIST_INSERT_HEAD(&queue->entries, entry, in_queue);
}

static void leave(struct wait_entry *entry)
{
	if (entry->subscriber)
		LIST_REMOVE(entry, in_queue);
	entry->subscriber = NULL;
}

long wait_on(struct wait_queue *queue, uint64_t deadline)
{
	struct sleeper sleeper = sleeper_for_current_task();
	struct wait_entry entry;

	enter(queue, &entry, &sleeper.subscriber);
	long result = wait_until(deadline);

	leave(&entry);
	return result;
}

void wait_subscribe(struct wait_queue *queue)
{
	struct subscriber *subscriber = current_thread()->subscriber;

	if (!subscriber)
		return;
	struct wait_entry *entry = NEW(struct wait_entry);

	enter(queue, entry, subscriber);
	SLIST_INSERT_HEAD(&subscriber->entries, entry, of_subscriber);
}

void wait_unsubscribe(struct subscriber *subscriber)
{
	for (struct wait_entry *entry; (entry = SLIST_FIRST(&subscriber->entries));) {
		SLIST_REMOVE_HEAD(&subscriber->entries, of_subscriber);
		leave(entry);
		heap_free(entry);
	}
}

void wake_first(struct wait_queue *queue)
{
	DEBUG_ASSERT(kernel_lock_is_held() && !LIST_EMPTY(&queue->entries));
	struct wait_entry *entry = LIST_FIRST(&queue->entries);
	struct subscriber *subscriber = entry->subscriber;

	leave(entry);
	subscriber->wake(subscriber);
}
