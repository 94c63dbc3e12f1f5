/* The calls that read and change user and group IDs. All threads of a process share them. */
#include <linux/capability.h>

#include "kernel/linux/calls.h"
#include "kernel/linux/process/process.h"
#include "kernel/linux/user.h"

static struct owner first;

static struct credentials *own(void)
{
	return &current_process()->credentials;
}

static struct ids *own_ids(bool of_group)
{
	return of_group ? &own()->group : &own()->user;
}

struct owner first_owner(void)
{
	return first;
}

void credentials_start(struct owner owner)
{
	first = owner;
	own()->user = (struct ids){owner.user, owner.user, owner.user};
	own()->group = (struct ids){owner.group, owner.group, owner.group};
}

struct owner current_owner(void)
{
	return (struct owner){own()->user.effective, own()->group.effective};
}

long ids_get(bool of_group, bool effective)
{
	return effective ? own_ids(of_group)->effective : own_ids(of_group)->real;
}

long ids_get_all(bool of_group, uint64_t real, uint64_t effective, uint64_t saved)
{
	const struct ids *ids = own_ids(of_group);

	return copy_out(real, &ids->real, sizeof(uint32_t)) ?: copy_out(effective, &ids->effective, sizeof(uint32_t)) ?: copy_out(saved, &ids->saved, sizeof(uint32_t));
}

static bool may_take(const struct ids *ids, uint32_t id)
{
	return !own()->user.effective || id == NO_ID || id == ids->real || id == ids->effective ||
	       id == ids->saved;
}

long ids_set_all(bool of_group, uint32_t real, uint32_t effective, uint32_t saved)
{
	struct ids *ids = own_ids(of_group);

	if (!may_take(ids, real) || !may_take(ids, effective) || !may_take(ids, saved))
		return -EPERM;
	*ids = (struct ids){real == NO_ID ? ids->real : real,
			    effective == NO_ID ? ids->effective : effective,
			    saved == NO_ID ? ids->saved : saved};
	return 0;
}

/* The saved ID follows the effective one, unless the call only returns to the real ID. */
long ids_set_pair(bool of_group, uint32_t real, uint32_t effective)
{
	const struct ids *ids = own_ids(of_group);
	bool saves = real != NO_ID || (effective != NO_ID && effective != ids->real);

	return ids_set_all(of_group, real, effective,
			   !saves               ? NO_ID
			   : effective == NO_ID ? ids->effective
						: effective);
}

/* Root changes all three IDs, and others only the effective one. */
long ids_set(bool of_group, uint32_t id)
{
	uint32_t others = own()->user.effective ? NO_ID : id;

	return id == NO_ID ? -EINVAL : ids_set_all(of_group, others, id, others);
}

/* Root has every capability, and nobody else has any. A wrong version is told the right one. */
long sys_capget(uint64_t header_at, uint64_t address)
{
	struct __user_cap_header_struct header;

	if (copy_in(&header, header_at, sizeof(header)))
		return -EFAULT;
	if (header.version != _LINUX_CAPABILITY_VERSION_3) {
		header.version = _LINUX_CAPABILITY_VERSION_3;
		return copy_out(header_at, &header, sizeof(header)) ?: address ? -EINVAL : 0;
	}
	const struct process *process = process_find(header.pid);

	if (!process)
		return header.pid < 0 ? -EINVAL : -ESRCH;
	uint64_t all = process->credentials.user.effective ? 0 : BIT(CAP_LAST_CAP + 1) - 1;
	uint32_t low = (uint32_t)all, high = (uint32_t)(all >> 32);
	struct __user_cap_data_struct sets[] = {{low, low, 0}, {high, high, 0}};

	return copy_out_optional(address, sets, sizeof(sets));
}

long sys_getgroups(int room, uint64_t address)
{
	uint32_t count = own()->group_count;

	if (room && room < (int)count)
		return -EINVAL;
	return (room ? copy_out(address, own()->groups, count * sizeof(uint32_t)) : 0) ?: count;
}

long sys_setgroups(unsigned count, uint64_t address)
{
	if (own()->user.effective || count > MAX_GROUPS)
		return own()->user.effective ? -EPERM : -EINVAL;
	long error = copy_in(own()->groups, address, count * sizeof(uint32_t));

	if (!error)
		own()->group_count = count;
	return error;
}
