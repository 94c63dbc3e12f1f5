/* Futexes and robust lists. All waiters are in one tree, ordered by futex and then by arrival. */
#include <linux/futex.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/clock.h"
#include "kernel/linux/memory/vm.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"

/* Identifies a futex by address space and address, or by file and offset if it is shared. */
struct key {
	const void *object;
	uint64_t offset;
};

struct waiter {
	struct key key;
	uint32_t bits;
	struct task *task; /* NULL once woken */
	uint64_t ticket;   /* orders the waiters for one key, from 1 */
	RB_ENTRY(waiter) in_waiters;
};

static RB_HEAD(waiter_tree, waiter) waiters;

static int compare_keys(struct key a, struct key b)
{
	return compare_u64(a.offset, b.offset)
		       ?: compare_u64((uint64_t)a.object, (uint64_t)b.object);
}

static int compare_waiters(const struct waiter *a, const struct waiter *b)
{
	return compare_keys(a->key, b->key) ?: compare_u64(a->ticket, b->ticket);
}

RB_GENERATE_INTERNAL(waiter_tree, waiter, in_waiters, compare_waiters, static inline)

static struct key key_of(uint64_t address, bool private)
{
	struct vm *vm = current_process()->vm;
	const struct area *area = private ? NULL : area_at(vm, address);

	if (area && area->flags & AREA_SHARED)
		return (struct key){area->node, area->offset + (address - area->start)};
	return (struct key){vm, address};
}

static void enqueue(struct waiter *waiter, struct key key)
{
	static uint64_t tickets;

	waiter->key = key;
	waiter->ticket = ++tickets;
	RB_INSERT(waiter_tree, &waiters, waiter);
}

static long expect_value(uint64_t address, uint32_t expected)
{
	uint32_t value;

	return copy_in(&value, address, sizeof(value)) ?: value == expected ? 0 : -EAGAIN;
}

static long futex_wait(struct key key, uint32_t bits, uint64_t deadline)
{
	struct waiter waiter = {.bits = bits, .task = current_task()};
	long error = 0;

	enqueue(&waiter, key);
	while (waiter.task && !error)
		error = wait_until(deadline);
	if (waiter.task)
		RB_REMOVE(waiter_tree, &waiters, &waiter);
	if (error == -ERESTARTSYS && deadline != TASK_FOREVER)
		error = -ERESTARTNOHAND;
	return error; // NOLINT(clang-analyzer-core.StackAddressEscape): its waker has unlinked it.
}

/* Wakes up to `limit` waiters, or moves them to the key `to`. Returns how many. */
ALWAYS_INLINE long take_waiters(struct key key, uint32_t bits, int limit, const struct key *to)
{
	struct waiter first = {.key = key}, *waiter = RB_NFIND(waiter_tree, &waiters, &first);
	long count = 0;

	for (struct waiter *next; waiter && count < limit && !compare_keys(waiter->key, key);
	     waiter = next) {
		next = RB_NEXT(waiter_tree, &waiters, waiter);
		if (!(waiter->bits & bits))
			continue;
		RB_REMOVE(waiter_tree, &waiters, waiter);
		if (to) {
			enqueue(waiter, *to);
		} else {
			task_wake(waiter->task);
			waiter->task = NULL;
		}
		count++;
	}
	return count;
}

static long futex_wake(struct key key, uint32_t bits, int limit)
{
	return take_waiters(key, bits, limit, NULL);
}

static long futex_requeue(struct key key, int to_wake, struct key to, int to_move)
{
	if (to_wake < 0 || to_move < 0)
		return -EINVAL;
	long woken = futex_wake(key, FUTEX_BITSET_MATCH_ANY, to_wake);

	if (!compare_keys(to, key))
		return woken;
	return woken + take_waiters(key, FUTEX_BITSET_MATCH_ANY, to_move, &to);
}

static const char *absent_operation(int command)
{
	static const char *const names[] = {
		[FUTEX_FD] = "FUTEX_FD",
		[FUTEX_WAKE_OP] = "FUTEX_WAKE_OP",
		[FUTEX_LOCK_PI] = "FUTEX_LOCK_PI",
		[FUTEX_UNLOCK_PI] = "FUTEX_UNLOCK_PI",
		[FUTEX_TRYLOCK_PI] = "FUTEX_TRYLOCK_PI",
		[FUTEX_WAIT_REQUEUE_PI] = "FUTEX_WAIT_REQUEUE_PI",
		[FUTEX_CMP_REQUEUE_PI] = "FUTEX_CMP_REQUEUE_PI",
		[FUTEX_LOCK_PI2] = "FUTEX_LOCK_PI2",
	};

	return (unsigned)command < COUNT_OF(names) ? names[command] : "an unknown operation";
}

long sys_futex(uint64_t address, int operation, int value, uint64_t timeout, uint64_t other_address,
	       uint32_t third)
{
	bool private = operation & FUTEX_PRIVATE_FLAG;
	int command = operation & FUTEX_CMD_MASK;
	bool with_bits = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
	uint32_t bits = with_bits ? third : FUTEX_BITSET_MATCH_ANY;
	struct key key = key_of(address, private);
	uint64_t deadline = TASK_FOREVER;

	if (address % sizeof(uint32_t) || !bits)
		return -EINVAL;
	switch (command) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
		return (timeout ? deadline_in(&deadline, timeout, operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC, with_bits) : 0)
			       ?: expect_value(address, (uint32_t)value) ?: futex_wait(key, bits, deadline);
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
		return futex_wake(key, bits, value > 0 ? value : 1);
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
		return (command == FUTEX_CMP_REQUEUE ? expect_value(address, third) : 0)
			       ?: futex_requeue(key, value, key_of(other_address, private),
						(int)timeout);
	default:
		return call_absent(__NR_futex, absent_operation(command));
	}
}

void futex_store_and_wake(uint64_t address, uint32_t value)
{
	if (!copy_out(address, &value, sizeof(value)))
		futex_wake(key_of(address, false), FUTEX_BITSET_MATCH_ANY, 1);
}

/* Another thread may set FUTEX_WAITERS meanwhile, so that bit is always left set. */
static void abandon_mutex(uint64_t address)
{
	uint32_t value;

	if (!copy_in(&value, address, sizeof(value)) &&
	    (value & FUTEX_TID_MASK) == current_task()->tid)
		futex_store_and_wake(address, FUTEX_WAITERS | FUTEX_OWNER_DIED);
}

void futex_release_robust(uint64_t list)
{
	struct robust_list_head head;

	if (copy_in(&head, list, sizeof(head)))
		return;
	uint64_t item = (uint64_t)head.list.next, next;

	for (unsigned i = 0;
	     i < ROBUST_LIST_LIMIT && item != list && !copy_in(&next, item, sizeof(next)); i++) {
		abandon_mutex(item + (uint64_t)head.futex_offset);
		item = next;
	}
	if (head.list_op_pending)
		abandon_mutex((uint64_t)head.list_op_pending + (uint64_t)head.futex_offset);
}

long sys_set_robust_list(uint64_t list, size_t size)
{
	if (size != sizeof(struct robust_list_head))
		return -EINVAL;
	current_thread()->robust_list = list;
	return 0;
}

long sys_set_tid_address(uint64_t address)
{
	current_thread()->clear_id_at = address;
	return current_task()->tid;
}
